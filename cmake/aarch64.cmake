# A toolchain file: builds for 64-bit ARM Linux, and runs tests under qemu-user.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64)
# Linked statically, so that qemu need not be told where the target's libc is.
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
