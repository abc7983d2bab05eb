// Written by benchmarks/accuracy/fit_devices.py. Do not edit.

AddFit("v100", "gemm_fp32", 15, {{"launch_us",8.061}, {"bias_us",10.85},
    {"compute_efficiency",0.9878}, {"small_tile_penalty",0.2759}, {"operand_flops_per_byte",62.73},
    {"step_us",0.3901}, {"ramp_depth",86.17}, {"tile_us",2.481}, {"wave_quantisation",0.8498},
    {"row_padding",0.04474}, {"split_us",5.989}, {"split_traffic",0.3854},
    {"power_slowdown",0.1425}, {"power_onset_us",1052}, {"memory_efficiency",0.7429},
    {"write_weight",1.035}, {"cache_share",0.1937}, {"cache_speedup",1}, {"sharpness",3.668},
    {"extra_pass_us",2}, {"extra_pass_efficiency",0.6}, {"quantize_column_us",0.0002}});

AddFit("v100", "conv", 23, {{"launch_us",3.088}, {"bias_us",2.161}, {"compute_efficiency",0.7725},
    {"small_tile_penalty",0.2507}, {"operand_flops_per_byte",62.73}, {"step_us",0.3901},
    {"ramp_depth",87.02}, {"tile_us",2.753}, {"wave_quantisation",0.8551}, {"row_padding",0.04474},
    {"split_us",2.989}, {"split_traffic",0.3922}, {"power_slowdown",0.1424},
    {"power_onset_us",1032}, {"memory_efficiency",0.755}, {"write_weight",1.028},
    {"cache_share",0.1937}, {"cache_speedup",1}, {"sharpness",3.717}, {"extra_pass_us",2},
    {"extra_pass_efficiency",0.6}, {"quantize_column_us",0.0002}});

AddFit("v100", "conv_backward", 45, {{"launch_us",3.248}, {"bias_us",2.161},
    {"compute_efficiency",0.7919}, {"small_tile_penalty",0.2445}, {"operand_flops_per_byte",62.73},
    {"step_us",0.3901}, {"ramp_depth",89.48}, {"tile_us",3.329}, {"wave_quantisation",0.8427},
    {"row_padding",0.04474}, {"split_us",2.995}, {"split_traffic",0.3885},
    {"power_slowdown",0.1399}, {"power_onset_us",1135}, {"memory_efficiency",0.7504},
    {"write_weight",1.033}, {"cache_share",0.1937}, {"cache_speedup",1}, {"sharpness",3.669},
    {"extra_pass_us",2}, {"extra_pass_efficiency",0.6}, {"quantize_column_us",0.0002}});

AddFit("v100", "elementwise", 471, {{"launch_us",3.616}, {"memory_efficiency",0.9858},
    {"write_weight",1.233}, {"cache_share",0.48}, {"cache_speedup",1.504}, {"ramp_us",0.3396},
    {"ramp_bytes",94270}, {"row_value_us",0.0002}});

AddFit("v100", "rowwise", 30, {{"launch_us",6.489}, {"memory_efficiency",0.5945},
    {"write_weight",1.261}, {"cache_share",0.4812}, {"cache_speedup",1.5}, {"ramp_us",0.3437},
    {"ramp_bytes",94260}, {"row_value_us",0.0002017}});
