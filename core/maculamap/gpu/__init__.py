"""Run networks on the GPU in a child process, so that a driver that crashes ends only that."""
