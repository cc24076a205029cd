"""The working parts of `gp.py` and `symtree.py`."""
