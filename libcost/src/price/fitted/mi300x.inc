// Written by benchmarks/accuracy/fit_devices.py. Do not edit.

AddFit("mi300x", "gemm", 9, {{"launch_us",2.528}, {"bias_us",1.885}, {"compute_efficiency",0.4605},
    {"small_tile_penalty",0.02809}, {"operand_flops_per_byte",38.26}, {"step_us",0.09741},
    {"ramp_depth",78.24}, {"tile_us",1.022}, {"wave_quantisation",0.6529}, {"row_padding",0.04427},
    {"split_us",3.251}, {"split_traffic",0.5481}, {"power_slowdown",0.2223},
    {"power_onset_us",1111}, {"memory_efficiency",0.8528}, {"write_weight",0.9829},
    {"cache_share",0.1937}, {"cache_speedup",1}, {"sharpness",3.025}, {"extra_pass_us",2},
    {"extra_pass_efficiency",0.6}, {"quantize_column_us",0.0002}});

AddFit("mi300x", "conv", 11, {{"launch_us",38.2}, {"bias_us",1.885}, {"compute_efficiency",0.4357},
    {"small_tile_penalty",0.02827}, {"operand_flops_per_byte",38.26}, {"step_us",0.1253},
    {"ramp_depth",78.94}, {"tile_us",1.054}, {"wave_quantisation",0.655}, {"row_padding",0.04427},
    {"split_us",3.284}, {"split_traffic",0.5481}, {"power_slowdown",0.2223},
    {"power_onset_us",1111}, {"memory_efficiency",0.853}, {"write_weight",0.9841},
    {"cache_share",0.1937}, {"cache_speedup",1}, {"sharpness",3.015}, {"extra_pass_us",2},
    {"extra_pass_efficiency",0.6}, {"quantize_column_us",0.0002}});

AddFit("mi300x", "conv_backward", 11, {{"launch_us",41.03}, {"bias_us",1.885},
    {"compute_efficiency",0.4245}, {"small_tile_penalty",0.02831}, {"operand_flops_per_byte",38.26},
    {"step_us",0.1398}, {"ramp_depth",79.45}, {"tile_us",1.078}, {"wave_quantisation",0.6557},
    {"row_padding",0.04427}, {"split_us",3.194}, {"split_traffic",0.548}, {"power_slowdown",0.2223},
    {"power_onset_us",1111}, {"memory_efficiency",0.8541}, {"write_weight",0.9844},
    {"cache_share",0.1937}, {"cache_speedup",1.001}, {"sharpness",3.012}, {"extra_pass_us",2},
    {"extra_pass_efficiency",0.6}, {"quantize_column_us",0.0002}});

AddFit("mi300x", "elementwise", 84, {{"launch_us",4.168}, {"memory_efficiency",0.9166},
    {"write_weight",1.397}, {"cache_share",0.4884}, {"cache_speedup",1.287}, {"ramp_us",0.2421},
    {"ramp_bytes",103500}, {"row_value_us",0.0002}});

AddFit("mi300x", "reduction", 10, {{"launch_us",4.61}, {"memory_efficiency",0.8055},
    {"write_weight",1.397}, {"cache_share",0.4878}, {"cache_speedup",1.137}, {"ramp_us",0.2631},
    {"ramp_bytes",103400}, {"row_value_us",0.0001751}});

AddFit("mi300x", "rowwise", 23, {{"launch_us",6.152}, {"memory_efficiency",0.866},
    {"write_weight",1.4}, {"cache_share",0.4883}, {"cache_speedup",1.217}, {"ramp_us",0.243},
    {"ramp_bytes",103600}, {"row_value_us",0.001091}});
