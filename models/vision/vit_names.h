#ifndef LOCKSTEP_MODELS_VISION_VIT_NAMES_H_
#define LOCKSTEP_MODELS_VISION_VIT_NAMES_H_

#include "models/io/value.h"

namespace lockstep {

// Gives timm's names to the tensors of any ViT that has those of torchvision, DINOv2, DeiT III or
// transformers, and joins its queries, keys and values. Their prefix stays.
void RenameVitTensors(Value::Dict& state);

// Joins the tensors of each block's attn.q, attn.k and attn.v as attn.qkv. Throws InputError.
void JoinProjections(Value::Dict& state);

// Returns a ViT's tensors, without its head, as transformers' ViTModel or Dinov2Model saves them.
Value::Dict TransformersVitTensors(const Value::Dict& tensors, bool dinov2, bool swiglu);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_VIT_NAMES_H_
