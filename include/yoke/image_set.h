#ifndef YOKE_IMAGE_SET_H
#define YOKE_IMAGE_SET_H
#endif
