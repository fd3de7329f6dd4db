/* yoke: one guard interface and one checked launch path over CUDA, HIP and Level Zero. */
#ifndef YOKE_H
#define YOKE_H

#include <yoke/accelerator.h>
#include <yoke/argument.h>
#include <yoke/batch.h>
#include <yoke/check.h>
#include <yoke/copy.h>
#include <yoke/device.h>
#include <yoke/event.h>
#include <yoke/graph.h>
#include <yoke/guard.h>
#include <yoke/image_set.h>
#include <yoke/launch.h>
#include <yoke/memory.h>
#include <yoke/module.h>
#include <yoke/occupancy.h>
#include <yoke/rank.h>
#include <yoke/status.h>
#include <yoke/stream.h>
#include <yoke/tile.h>
#include <yoke/trace.h>
#include <yoke/version.h>

#endif
