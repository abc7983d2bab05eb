// Written by benchmarks/accuracy/fit_devices.py. Do not edit.

AddFit("a100-sxm-40gb", "gemm_tf32", 90, {{"launch_us",5.109}, {"bias_us",1.979},
    {"compute_efficiency",0.86}, {"small_tile_penalty",0.2731}, {"operand_flops_per_byte",66.68},
    {"step_us",0.4596}, {"ramp_depth",84.57}, {"tile_us",2.096}, {"wave_quantisation",0.8181},
    {"row_padding",0.04474}, {"split_us",3.563}, {"split_traffic",0.3812},
    {"power_slowdown",0.1437}, {"power_onset_us",978}, {"memory_efficiency",0.5117},
    {"write_weight",0.9594}, {"cache_share",0.1937}, {"cache_speedup",1}, {"sharpness",3.445},
    {"extra_pass_us",2}, {"extra_pass_efficiency",0.6}, {"quantize_column_us",0.0002}});

AddFit("a100-sxm-40gb", "elementwise", 231, {{"launch_us",2.961}, {"memory_efficiency",0.8228},
    {"write_weight",0.9754}, {"cache_share",0.5639}, {"cache_speedup",1.967}, {"ramp_us",0.6773},
    {"ramp_bytes",92490}, {"row_value_us",0.0002}});

AddFit("a100-sxm-40gb", "rowwise", 10, {{"launch_us",6.9}, {"memory_efficiency",0.7217},
    {"write_weight",1.03}, {"cache_share",0.5542}, {"cache_speedup",1.811}, {"ramp_us",0.7001},
    {"ramp_bytes",92560}, {"row_value_us",0.0002094}});
