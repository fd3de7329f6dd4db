#ifndef YOKE_KERNEL_H
#define YOKE_KERNEL_H
#endif
