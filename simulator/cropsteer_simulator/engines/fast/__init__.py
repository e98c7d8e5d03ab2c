"""The `fast` engine: WOFOST with N, P and K on a freely draining soil, compiled with numba.

Seasons of one year share their sun, their development and their leaves' ages, so `calendar`
works those out once. The rest runs on blocks of seasons (`state`), a file for each process, in
the order that `day` gives. In a process, `i` counts the block's seasons: the compiler turns each
such loop into vector instructions.
"""
