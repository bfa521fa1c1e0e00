// Much of ONNX Runtime's API can be used only inside a callback. These helpers start a session on a
// thread of its own, and hold it inside one, so that a program can make those calls as the code of
// a custom operator or of an execution provider would. Each gives null if it does not get there.
#pragma once

#include <stddef.h>  // NOLINT(modernize-deprecated-headers): it is quicker to scan.

struct OrtGraph;
struct OrtKernelContext;
struct OrtKernelInfo;
struct OrtNode;
struct OrtShapeInferContext;
struct OrtValueInfo;

struct BindsanPause;

extern "C" {

// The model has the operator Pause of the domain "bindsan", and an input "x" of 1 x 2 floats.
BindsanPause* bindsan_pause_in_kernel(const void* model_data, size_t size);
BindsanPause* bindsan_pause_in_shape_inference(const void* model_data, size_t size);
// Any model. The provider that is shown its graph takes none of the nodes.
BindsanPause* bindsan_pause_in_partitioning(const void* model_data, size_t size);
// Lets the session finish.
void bindsan_resume(BindsanPause* pause);

OrtKernelContext* bindsan_kernel_context(BindsanPause* in_kernel);
const OrtKernelInfo* bindsan_kernel_info(BindsanPause* in_kernel);
OrtShapeInferContext* bindsan_shape_context(BindsanPause* in_shape_inference);
const OrtGraph* bindsan_graph(BindsanPause* in_partitioning);

// From the model editor, which is another table. The caller releases them.
OrtNode* bindsan_new_node();
OrtValueInfo* bindsan_new_value_info();

}  // extern "C"
