#ifndef LOCKSTEP_MODELS_OPS_PLAIN_ADAMW_FORM_H_
#define LOCKSTEP_MODELS_OPS_PLAIN_ADAMW_FORM_H_

namespace lockstep {

inline constexpr double kAdamBeta1 = 0.9;
inline constexpr double kAdamBeta2 = 0.999;

enum class AdamWForm {
  kTransformers,  // Its old AdamW: epsilon comes before the bias correction, and the decay last.
  kAdam,          // torch.optim.Adam, whose decay joins the gradient.
  kTorch          // torch.optim.AdamW.
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_PLAIN_ADAMW_FORM_H_
