"""Facts from ELF, PE and Mach-O files and the CUDA code in them."""
