"""The C interfaces of the compiler and the runtime, through ctypes."""
