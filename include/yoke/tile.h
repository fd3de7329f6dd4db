#ifndef YOKE_TILE_H
#define YOKE_TILE_H
#endif
