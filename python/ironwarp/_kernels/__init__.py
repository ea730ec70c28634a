"""Users' safe kernels as Python functions.

loading.py       `load`: a function with a signature and help for each kernel
calling.py       one call: the caller's arrays, `out`, tables of atomics and selections
planning.py      the checks of types, the choice of an instance, and the step of a pipeline
description.py   what the PTX records of a kernel
"""
