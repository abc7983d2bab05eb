// Written by benchmarks/accuracy/fit_devices.py. Do not edit.

AddFit("a100-pcie-80gb", "gemm_fp32", 6, {{"launch_us",3.017}, {"bias_us",2.173},
    {"compute_efficiency",1}, {"small_tile_penalty",0.2696}, {"operand_flops_per_byte",62.73},
    {"step_us",0.3901}, {"ramp_depth",86.94}, {"tile_us",2.712}, {"wave_quantisation",0.8608},
    {"row_padding",0.04474}, {"split_us",2.921}, {"split_traffic",0.3883},
    {"power_slowdown",0.1406}, {"power_onset_us",1031}, {"memory_efficiency",0.7365},
    {"write_weight",1.045}, {"cache_share",0.1937}, {"cache_speedup",1}, {"sharpness",3.654},
    {"extra_pass_us",2}, {"extra_pass_efficiency",0.6}, {"quantize_column_us",0.0002}});

AddFit("a100-pcie-80gb", "elementwise", 13, {{"launch_us",1.474}, {"memory_efficiency",1},
    {"write_weight",0.9965}, {"cache_share",0.5331}, {"cache_speedup",1.421}, {"ramp_us",1.162},
    {"ramp_bytes",92590}, {"row_value_us",0.0002}});

AddFit("a100-pcie-80gb", "reduction", 5, {{"launch_us",5.255}, {"memory_efficiency",0.961},
    {"write_weight",1.003}, {"cache_share",0.5311}, {"cache_speedup",1.38}, {"ramp_us",1.425},
    {"ramp_bytes",92040}, {"row_value_us",0.0002125}});
