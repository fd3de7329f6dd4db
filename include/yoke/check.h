#ifndef YOKE_CHECK_H
#define YOKE_CHECK_H
#endif
