#ifndef YOKE_OCCUPANCY_H
#define YOKE_OCCUPANCY_H
#endif
