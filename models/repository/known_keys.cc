#include "models/repository/known_keys.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/base/printable.h"
#include "models/io/json.h"

namespace lockstep {
namespace {

// Each list has a space after each key.
struct Keys {
  std::string_view used;  // Some reader applies the value, or refuses those that it cannot.
  std::string_view harmless;
  std::string_view refused;  // These must be missing, null, false or empty.
};

// The harmless ones are bookkeeping, or are for generation, for other heads or for how training
// began.
constexpr Keys kConfigKeys{
    .used =
        "activation activation_dropout activation_function architectures attention_bias "
        "attention_dropout attention_head_size attention_probs_dropout_prob attn_type bi_data "
        "clamp_len classifier_activation classifier_bias classifier_dropout "
        "classifier_dropout_prob classifier_pooling cls_dropout conv_act conv_groups "
        "conv_kernel_size d_inner d_model decoder_attention_heads decoder_ffn_dim "
        "decoder_layerdrop decoder_layers decoder_start_token_id depths dim "
        "downsample_in_bottleneck downsample_in_first_stage dropout embedding_dropout "
        "embedding_size encoder_attention_heads encoder_ffn_dim encoder_layerdrop encoder_layers "
        "eos_token_id ff_activation global_attn_every_n_layers global_rope_theta head_dim "
        "hidden_act hidden_activation hidden_dim hidden_dropout_prob hidden_size hidden_sizes "
        "id2label image_size init_std initializer_cutoff_factor initializer_range inner_group_num "
        "intermediate_size is_decoder layer_norm_eps layer_type layer_types local_attention "
        "local_rope_theta lockstep_flags lockstep_format_version lockstep_task lstm_size "
        "max_position_embeddings max_relative_positions mlp_bias mlp_dropout mlp_ratio mlp_size "
        "model_type n_head n_heads n_layer n_layers norm_bias norm_eps norm_rel_ebd "
        "num_attention_heads num_channels num_hidden_groups num_hidden_layers num_register_tokens "
        "pad_token_id patch_size pooler_dropout pooler_hidden_act pooler_hidden_size pos_att_type "
        "position_biased_input position_buckets position_embedding_type problem_type qkv_bias "
        "relative_attention relative_attention_num_buckets "
        "rope_parameters rope_scaling scale_embedding seq_classif_dropout "
        "share_att_key summary_activation summary_last_dropout summary_type summary_use_proj "
        "key_bias num_stages proj_bias query_bias rope_theta use_gated_mlp value_bias "
        "tie_word_embeddings tokenizer_class type_vocab_size use_swiglu_ffn vocab_size ",
    .harmless =
        "_attn_implementation_autoset _commit_hash _name_or_path _num_labels add_bias_logits "
        "add_cross_attention add_final_layer_norm apply_layernorm attn_implementation "
        "bad_words_ids begin_suppress_tokens bos_token_id chunk_size_feed_forward classif_dropout "
        "cls_token_id cross_attention_hidden_size d_head decoder_bias decoder_hidden_size "
        "decoder_intermediate_size decoder_num_attention_heads decoder_num_hidden_layers "
        "deterministic_flash_attn directionality diversity_penalty do_sample down_scale_factor "
        "drop_path_rate dtype early_stopping encoder_no_repeat_ngram_size encoder_stride "
        "end_n_top exponential_decay_length_penalty extra_pos_embeddings finetuning_task "
        "force_bos_token_to_be_generated forced_bos_token_id forced_eos_token_id gap_size "
        "gradient_checkpointing interpolate_antialias interpolate_offset is_encoder_decoder "
        "label2id layers_to_keep layerscale_value legacy length_penalty mask_ratio max_length "
        "mem_len min_length net_structure_type no_repeat_ngram_size norm_pix_loss "
        "normalize_before normalize_embedding num_beam_groups num_beams num_labels "
        "num_memory_blocks num_return_sequences out_features out_indices output_attentions "
        "output_hidden_states output_past output_scores pooler_act pooler_fc_size "
        "pooler_num_attention_heads pooler_num_fc_layers pooler_output_size pooler_size_per_head "
        "pooler_type prefix qa_dropout reference_compile remove_invalid_values "
        "repad_logits_with_grad repetition_penalty reshape_hidden_states return_dict "
        "return_dict_in_generate reuse_len same_length sbert_ce_default_activation_function "
        "sentence_transformers sep_token_id sinusoidal_pos_embds sparse_pred_ignore_index "
        "sparse_prediction stage_names start_n_top static_position_embeddings suppress_tokens "
        "task_specific_params temperature tf_legacy_loss tie_encoder_decoder tie_weights_ top_k "
        "top_p torch_dtype torchscript transformers_version typical_p untie_r use_bfloat16 "
        "layer_scale_init_value pos_embed_jitter pos_embed_rescale pos_embed_shift "
        "use_cache use_mask_token use_mems_eval use_mems_train ",
    .refused = "auto_map pruned_heads quantization_config "};

// These are also those of its pretrained_cfg. timm's own default is not the test size.
constexpr Keys kTimmKeys{
    .used =
        "architecture crop_mode crop_pct global_pool input_size interpolation label_names "
        "lockstep_flags lockstep_format_version lockstep_task mean model_args pretrained_cfg "
        "problem_type std ",
    .harmless =
        "classifier custom_load description file first_conv fixed_input_size hf_hub_filename "
        "hf_hub_id label_descriptions label_offset license min_input_size notes num_classes "
        "num_features origin_url paper_ids paper_name pool_size source state_dict tag "
        "test_crop_pct test_input_size test_pool_size url ",
    .refused = ""};

// The harmless ones are for padding and decoding, or transformers itself no longer reads them.
constexpr Keys kTokenizerKeys{
    .used =
        "add_prefix_space added_tokens_decoder additional_special_tokens bos_token cls_token "
        "do_lower_case eos_token extra_special_tokens keep_accents mask_token model_input_names "
        "model_max_length odd_token_to_first pad_token sep_token strip_accents "
        "tokenize_chinese_chars tokenizer_class truncation_side unk_token ",
    .harmless =
        "backend chat_template clean_up_tokenization_spaces do_basic_tokenize errors from_slow "
        "full_tokenizer_file is_local legacy local_files_only max_len max_length merges_file "
        "init_inputs model_specific_special_tokens name_or_path never_split pad_to_multiple_of "
        "pad_token_type_id padding padding_side processor_class remove_space response_schema "
        "sp_model_kwargs special_tokens_map_file stride tokenizer_file trim_offsets truncation "
        "truncation_strategy unk_id use_fast vocab_file vocab_type ",
    .refused = "auto_map split_by_punct split_special_tokens "};

// Images are always converted to RGB.
constexpr Keys kPreprocessorKeys{
    .used =
        "crop_pct crop_size default_to_square do_center_crop do_normalize do_rescale do_resize "
        "feature_extractor_type image_mean image_processor_type image_std resample rescale_factor "
        "size ",
    .harmless =
        "_processor_class _valid_processor_keys data_format device disable_grouping "
        "do_convert_rgb image_seq_length input_data_format pad_size processor_class "
        "return_tensors use_square_size ",
    .refused = "auto_map do_pad "};

// The adapter's tensors show what the harmless ones say.
constexpr Keys kAdapterKeys{
    .used =
        "auto_mapping base_model_name_or_path init_lora_weights lora_alpha peft_type r revision "
        "task_type use_rslora ",
    .harmless =
        "bias ensure_weight_tying eva_config exclude_modules inference_mode layers_pattern "
        "layers_to_transform lora_dropout megatron_core modules_to_save peft_version "
        "qalora_group_size rank_pattern runtime_config target_modules ",
    .refused =
        "alora_invocation_tokens alpha_pattern arrow_config corda_config fan_in_fan_out "
        "layer_replication loftq_config lora_bias megatron_config target_parameters "
        "trainable_token_indices use_dora use_qalora "};

// These are of the files of sentence-transformers: the whole model's, its encoder's and its steps'.
constexpr Keys kSentenceKeys{
    .used =
        "activation_function bias default_prompt_name do_lower_case in_features include_prompt "
        "max_seq_length model_type module_input_name module_output_name out_features pooling_mode "
        "pooling_mode_cls_token pooling_mode_lasttoken pooling_mode_max_tokens "
        "pooling_mode_mean_sqrt_len_tokens pooling_mode_mean_tokens "
        "pooling_mode_weightedmean_tokens prompts similarity_fn_name transformer_task "
        "truncate_dim ",
    .harmless =
        "__version__ embedding_dimension modality_config unpad_inputs word_embedding_dimension ",
    .refused =
        "config_args config_kwargs document_length model_args model_kwargs processing_kwargs "
        "processor_kwargs query_expansion query_length tokenizer_args use_residual "};

// In the order of SettingsFile.
constexpr std::pair<const char*, Keys> kFiles[] = {
    {"config.json", kConfigKeys},
    {"config.json", kTimmKeys},
    {"tokenizer_config.json", kTokenizerKeys},
    {"preprocessor_config.json", kPreprocessorKeys},
    {"adapter_config.json", kAdapterKeys},
    {"sentence-transformers settings", kSentenceKeys}};

bool Has(std::string_view list, const std::string& key) {
  const std::vector<std::string_view> keys = absl::StrSplit(list, ' ', absl::SkipEmpty());
  return std::ranges::count(keys, key) > 0;
}

bool IsSet(const Value& value) {
  const std::string json = ToJson(value);
  return json != "null" && json != "false" && json != "{}" && json != "[]";
}

}  // namespace

void AccountForKeys(SettingsFile kind, const Value& settings, const std::string& model) {
  const auto& [file, keys] = kFiles[static_cast<int>(kind)];
  const std::string subject = absl::StrCat("the ", file, " of ", model);
  std::vector<std::string> unknown;
  for (const auto& [key, value] : settings.AsDict()) {
    const std::string& name = key.AsString();
    if (Has(keys.used, name) || Has(keys.harmless, name)) continue;
    if (!Has(keys.refused, name)) {
      unknown.push_back(Excerpt(name));
    } else if (IsSet(value)) {
      throw InputError("cannot use ", subject, ": it sets ", name, ", which is not supported",
                       kind == SettingsFile::kAdapterConfig ? kMergeAdvice : "");
    }
  }
  if (!unknown.empty())
    LogJobWarning(absl::StrCat(subject, " has keys that are not known, and are passed over: ",
                               absl::StrJoin(unknown, ", ")));
}

}  // namespace lockstep
