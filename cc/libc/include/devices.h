/* The machine's devices. The constants, all named TC_..., are made from those of tensor_computer/isa. */
#ifndef _DEVICES_H
#define _DEVICES_H

#include <device_map.h>

/* The word at a device's address: TC_WORD(TC_REGISTER_DMA_COUNT) = 64; */
#define TC_WORD(address) (*(volatile int *)(address))

/* One of a peripheral's registers: TC_PERIPHERAL(TC_PORT_KEYBOARD, TC_FIELD_WAITING) */
#define TC_PERIPHERAL(port, field) TC_WORD(TC_PERIPHERALS_START + TC_PERIPHERAL_BYTES * (port) + (field))

/* The screen's bytes: TC_SCREEN[y][x][channel] */
#define TC_SCREEN ((volatile unsigned char (*)[TC_SCREEN_WIDTH][TC_SCREEN_CHANNELS])TC_SCREEN_START)
#define TC_DISK ((volatile unsigned char *)TC_DISK_START)

/* Each of these is one instruction. */
#define tc_read(port) __builtin_io_read(port)
#define tc_write(port, word) __builtin_io_write(word, port)
#define tc_gpu_command(command, extra_params) __builtin_gpu_command(command, extra_params)
#define tc_gpu_sync() __builtin_gpu_sync()

#endif
