/* CUDA's names for what cuda_like/ is written in. */
#ifndef SIM_CUDA_FACE_H
#define SIM_CUDA_FACE_H

#include <cuda.h>
#include <cudaTypedefs.h>

#define EITHER(cuda, hip) cuda
#define CALL(cuda, hip) DEFINE_CALL(cuda, call_##cuda)

enum { SHARED_BYTES_WITHOUT_OPT_IN = 48 << 10 };

int driver_version(void);

/* The toolkit's header has moved on from this prototype, but drivers still have it. */
CUresult cuStreamGetCaptureInfo_v2(CUstream, CUstreamCaptureStatus *, cuuint64_t *, CUgraph *,
                                   const CUgraphNode **, size_t *);

#endif
