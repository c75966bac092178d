"""Edit ELF and Mach-O files. No edit moves code, so addresses, build ids and debug information stay valid."""
