// Written by benchmarks/accuracy/fit_devices.py. Do not edit.
