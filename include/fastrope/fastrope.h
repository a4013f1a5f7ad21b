// fastrope for C99, and for C++ programs that want its kernels compiled once. Exactly one C++17
// file of the program defines FASTROPE_IMPLEMENTATION before it includes this header.
//
// The calls keep the promises of their C++ namesakes. Start every struct from zero, and set what
// you need. Choices are ints, so that any value can be checked.

#ifndef FASTROPE_C_INTERFACE
#define FASTROPE_C_INTERFACE

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "fastrope/core/version.hpp"

#ifdef __cplusplus
extern "C" {
#endif

// Errors

/// What a failure is about. Its message gives the exact cause.
typedef int fastrope_code;
enum {
  FASTROPE_OK,
  FASTROPE_BAD_SPEC,
  FASTROPE_BAD_SCALING,
  FASTROPE_BAD_VIEW,
  FASTROPE_BAD_POSITIONS,
  FASTROPE_BAD_SLOTS,
  FASTROPE_BAD_OPERAND,
  FASTROPE_BAD_TABLE,
  FASTROPE_BAD_PART,
  FASTROPE_OVERLAP,
  FASTROPE_BAD_MODEL,
  FASTROPE_NO_ROPE,  ///< The layer or model that was asked for does not rotate.
  FASTROPE_UNSUPPORTED = 13,
  FASTROPE_NULL_ARGUMENT = 100,
  FASTROPE_NO_MEMORY
};

/// A function that returns one never allocates, locks or throws, and writes nothing if it fails.
typedef struct fastrope_status {
  fastrope_code code;
  const char* message;  ///< Valid for the life of the program.
} fastrope_status;

/// A function that takes one may allocate. It returns null or 0 if it fails, and sets the error
/// either way, unless that is null.
typedef struct fastrope_error {
  fastrope_code code;
  char message[512];
} fastrope_error;

// Arrays

typedef int fastrope_type;
enum {
  FASTROPE_F32 = 1,
  FASTROPE_F64,
  FASTROPE_F16,
  FASTROPE_BF16,
  FASTROPE_FP8,   ///< E4M3.
  FASTROPE_Q8_0,  ///< One element is ggml's block of 32 channels.
  FASTROPE_I32,
  FASTROPE_U32,
  FASTROPE_I64
};

/// Numbers of type I32, U32, I64, F32 or F64. A list that is all zero is absent.
typedef struct fastrope_list {
  const void* data;
  fastrope_type type;
  int64_t count;
} fastrope_list;

/// Attention heads, of any type from F32 to Q8_0. Sizes and strides count elements.
typedef struct fastrope_view {
  void* data;  ///< Only read, in a source that has a destination.
  fastrope_type type;
  int64_t batches;
  int64_t tokens;  ///< In each batch entry.
  int64_t heads;
  int64_t head_dim;
  int64_t batch_stride;
  int64_t token_stride;
  int64_t head_stride;
  /// Makes it a paged cache, whose batch entries are its blocks: the call's n-th token is in row
  /// `slots[n]`, or is skipped if that is negative.
  fastrope_list slots;
} fastrope_view;

/// A dense `[batches, tokens, heads, head_dim]` array.
fastrope_view fastrope_token_major(void* data, fastrope_type type, int64_t batches, int64_t tokens,
                                   int64_t heads, int64_t head_dim);

/// A dense `[batches, heads, tokens, head_dim]` array.
fastrope_view fastrope_head_major(void* data, fastrope_type type, int64_t batches, int64_t heads,
                                  int64_t tokens, int64_t head_dim);

// Plans

typedef int fastrope_pairing;
enum {
  FASTROPE_HALF = 1,    ///< Pair i is channels i and i + rotary_dim / 2.
  FASTROPE_INTERLEAVED  ///< Pair i is channels 2i and 2i + 1.
};

typedef struct fastrope_spec {
  int64_t head_dim;
  double base;  ///< `rope_theta`. Tables and FASTROPE_EXPLICIT need none.
  fastrope_pairing pairing;
  int64_t rotary_dim;     ///< How many channels rotate; 0 for the rest of the head.
  int64_t rotary_offset;  ///< The first channel that rotates.
  int64_t runs;           ///< Half pairing holds within each of so many equal runs; 0 for one.
} fastrope_spec;

/// Each names the fields of `fastrope_scaling` that it reads. Those after a semicolon may be 0, for
/// their usual values.
typedef int fastrope_policy;
enum {
  FASTROPE_UNSCALED = 1,
  FASTROPE_LINEAR,       ///< factor
  FASTROPE_NTK_AWARE,    ///< factor
  FASTROPE_DYNAMIC_NTK,  ///< factor, trained_length
  FASTROPE_ABF,          ///< base
  /// factor, trained_length; beta_fast, beta_slow, untruncated, magnitude, mscale, mscale_all_dim
  FASTROPE_YARN,
  /// factor, trained_length, short_factors, long_factors; magnitude, long_magnitude
  FASTROPE_LONG_ROPE,
  FASTROPE_LLAMA3,        ///< factor, trained_length; low_freq_factor, high_freq_factor
  FASTROPE_PROPORTIONAL,  ///< fraction; factor
  FASTROPE_AXIAL,         ///< axes; channels, bases
  FASTROPE_EXPLICIT       ///< frequencies; magnitude, head_sets, axes
};

typedef int fastrope_section_order;
enum {
  FASTROPE_SECTIONS_CONTIGUOUS = 1,  ///< TTTHHW: Qwen2-VL.
  FASTROPE_SECTIONS_INTERLEAVED      ///< THWTHT: Qwen3-VL.
};

typedef struct fastrope_scaling {
  fastrope_policy policy;
  double factor;
  int64_t trained_length;
  double base;
  double beta_fast;
  double beta_slow;
  bool untruncated;
  double mscale;
  double mscale_all_dim;
  fastrope_list short_factors;
  fastrope_list long_factors;
  double low_freq_factor;
  double high_freq_factor;
  double fraction;
  fastrope_list frequencies;  ///< Radians per position, as `[head_sets][axes][pairs]`.
  double magnitude;           ///< transformers' `attention_factor`.
  double long_magnitude;
  int64_t head_sets;
  int64_t axes;
  fastrope_list channels;
  fastrope_list bases;

  /// M-RoPE deals any policy's pairs out to axes: by sections, or one by one to `axes` of them.
  fastrope_list sections;
  fastrope_section_order section_order;
  fastrope_list axis_of_pair;
} fastrope_scaling;

typedef int fastrope_isa;
enum {
  FASTROPE_ISA_BEST,
  FASTROPE_ISA_PORTABLE,
  FASTROPE_ISA_AVX2,
  FASTROPE_ISA_AVX512,
  FASTROPE_ISA_NEON
};

/// Immutable, so threads may share it. It needs nothing that it was made from.
typedef struct fastrope_plan fastrope_plan;

/// @param scaling  Null for none.
/// @param seq_len  The highest position plus one. Only dynamic NTK and LongRoPE need it.
fastrope_plan* fastrope_make_plan(const fastrope_spec* spec, const fastrope_scaling* scaling,
                                  int64_t seq_len, fastrope_error* error);

/// Takes keys rotated under `from` to where `to` would have put them.
fastrope_plan* fastrope_plan_between(const fastrope_plan* from, const fastrope_plan* to,
                                     fastrope_error* error);

fastrope_plan* fastrope_plan_with_isa(const fastrope_plan* plan, fastrope_isa isa,
                                      fastrope_error* error);

/// Like the other functions that free, it accepts null.
void fastrope_free_plan(fastrope_plan* plan);

/// Whether both are plans, and rotate alike.
bool fastrope_plans_equal(const fastrope_plan* a, const fastrope_plan* b);

typedef struct fastrope_plan_info {
  fastrope_spec spec;
  int64_t head_sets;
  int64_t axes;
  double magnitude;
  fastrope_isa isa;
} fastrope_plan_info;

fastrope_status fastrope_get_plan_info(const fastrope_plan* plan, fastrope_plan_info* info);

/// Writes `count` frequencies, which must be all of `[head_sets][axes][pairs]`.
fastrope_status fastrope_get_frequencies(const fastrope_plan* plan, double* frequencies,
                                         int64_t count);

// Plans from a model's files

typedef struct fastrope_model fastrope_model;

/// An engine's own GGUF reader. For a split model, the keys are those of the first shard and the
/// tensors those of all. Each string is copied before the next call.
typedef struct fastrope_gguf_lookup {
  void* file;  ///< Passed to each function.
  int64_t key_count;
  int64_t tensor_count;
  const char* (*key_name)(void* file, int64_t index);
  /// Null if the key is absent or holds no string.
  const char* (*text)(void* file, const char* key);
  /// Returns how many numbers or bools the key holds, or 0, and writes up to `room` of them.
  int64_t (*numbers)(void* file, const char* key, double* values, int64_t room);
  /// The same for a small f32 tensor.
  int64_t (*tensor)(void* file, const char* name, float* values, int64_t room);
} fastrope_gguf_lookup;

/// @param like  Null, or a known architecture by whose rules to read an unknown one.
fastrope_model* fastrope_read_gguf(const fastrope_gguf_lookup* lookup, const char* like,
                                   fastrope_error* error);

/// Reads `size` bytes of a `config.json`. The implementation has it with FASTROPE_WITH_JSON.
///
/// @param pairing  That of the weights as the engine holds them, or 0 for the model type's.
fastrope_model* fastrope_read_hf_config(const char* json, size_t size, const char* like,
                                        fastrope_pairing pairing, fastrope_error* error);

void fastrope_free_model(fastrope_model* model);

/// 0 if the file does not say.
int64_t fastrope_layer_count(const fastrope_model* model);

typedef struct fastrope_layer {
  const char* type;  ///< Such as "sliding_attention". It lives as long as the model.
  bool rotates;
  double query_scale;  ///< At the given position. It is not in the plan: the engine applies it.
} fastrope_layer;

fastrope_status fastrope_get_layer(const fastrope_model* model, int64_t index, int64_t position,
                                   fastrope_layer* layer);

/// Fails with FASTROPE_NO_ROPE for a layer that does not rotate.
fastrope_plan* fastrope_layer_plan(const fastrope_model* model, int64_t index, int64_t seq_len,
                                   fastrope_error* error);

/// @param layer_type  Null for any, if all layers that rotate do so alike.
fastrope_plan* fastrope_model_plan(const fastrope_model* model, const char* layer_type,
                                   int64_t seq_len, fastrope_error* error);

/// The plan of a sparse-attention indexer.
fastrope_plan* fastrope_indexer_plan(const fastrope_model* model, const char* layer_type,
                                     int64_t seq_len, fastrope_error* error);

/// What MLA models multiply their softmax scale by. It is not in the plan either.
double fastrope_softmax_multiplier(const fastrope_model* model, const char* layer_type,
                                   fastrope_error* error);

// Positions

typedef int fastrope_positions_kind;
enum {
  FASTROPE_STARTING_AT = 1,  ///< Token t of every batch entry is at `first + t`.
  FASTROPE_ALL_AT,           ///< Every token is at `first`: the one distance of a shift.
  FASTROPE_IN_ORDER,         ///< The call's n-th token is at n: its row of prepared angles.
  FASTROPE_BATCH_OFFSETS,    ///< Token t of batch entry b is at `values[b] + t`.
  /// Sequence s has the tokens from `starts[s]` up to `starts[s + 1]`; its first is at `values[s]`.
  FASTROPE_RAGGED,
  FASTROPE_LISTED,      ///< `values` has each token's, or `[axes][tokens]` coordinates.
  FASTROPE_COORDINATES  ///< `values` is `[tokens][axes]`.
};

typedef struct fastrope_positions {
  fastrope_positions_kind kind;
  int64_t first;
  fastrope_list values;
  fastrope_list starts;
  int64_t axes;  ///< 0 stands for 1.
} fastrope_positions;

fastrope_positions fastrope_starting_at(int64_t first);
fastrope_positions fastrope_all_at(int64_t position);
fastrope_positions fastrope_in_order(void);
fastrope_positions fastrope_listed(const void* positions, fastrope_type type, int64_t count);

// Rotating

/// What the angles at position p do to a pair, where R is the rotation and a the magnitude.
typedef int fastrope_action;
enum {
  FASTROPE_ROTATE,    ///< a R(p)
  FASTROPE_SHIFT,     ///< R(p)
  FASTROPE_UNROTATE,  ///< R(-p) / a
  FASTROPE_BACKWARD   ///< a R(-p)
};

/// RMSNorm, where N(x) is x / sqrt(mean(x^2) + epsilon).
typedef int fastrope_norm;
enum {
  FASTROPE_NO_NORM,
  FASTROPE_NORM_PER_HEAD,           ///< weight * N(head)
  FASTROPE_NORM_PER_HEAD_PLUS_ONE,  ///< (1 + weight) * N(head)
  FASTROPE_NORM_WHOLE_ROW,          ///< weight * N(all heads of a token)
  FASTROPE_NORM_AFTER               ///< weight * N(head), after the rotation
};

/// Which channels of an operand turn. With the last two, its heads may have any size.
typedef int fastrope_range;
enum {
  FASTROPE_AS_PLANNED,
  FASTROPE_AT_OFFSET,  ///< Those from its own `rotary_offset` on: MLA.
  FASTROPE_UNROTATED   ///< None: V on its way to the cache.
};

typedef struct fastrope_operand {
  fastrope_view source;
  fastrope_view destination;  ///< All zero to work in place.
  fastrope_norm norm;
  fastrope_list weights;  ///< F32, or absent.
  double epsilon;
  double scale;  ///< Multiplies all channels of the result; 0 stands for 1.
  fastrope_range range;
  int64_t rotary_offset;
} fastrope_operand;

enum { FASTROPE_MAX_OPERANDS = 8 };

/// One of `count` equal shares of a call, for an engine's own threads. Null is the whole call.
typedef struct fastrope_part {
  int64_t index;
  int64_t count;
} fastrope_part;

/// Rotates every head of each operand by its token's position.
fastrope_status fastrope_rotate(const fastrope_plan* plan, fastrope_positions positions,
                                const fastrope_operand* operands, int count);

/// The same for any action, and any share of the work.
fastrope_status fastrope_apply(fastrope_action action, const fastrope_plan* plan,
                               fastrope_positions positions, const fastrope_operand* operands,
                               int count, const fastrope_part* part);

// Tables and prepared angles

typedef int fastrope_table_layout;
enum {
  FASTROPE_TABLE_SEPARATE = 1,  ///< A column per pair, in `data` for cos and in `sin`.
  FASTROPE_TABLE_DOUBLED,       ///< The same, with all pairs and then all again.
  FASTROPE_TABLE_REPEATED,      ///< The same, with each pair twice in succession.
  FASTROPE_TABLE_PACKED,        ///< In `data` alone: the cosines, then the sines.
  FASTROPE_TABLE_COMPLEX        ///< In `data` alone: each pair's cos and sin, as two columns.
};

/// Row p holds the angles of position p, of any type from F32 to BF16.
typedef struct fastrope_table {
  fastrope_spec spec;  ///< Of the heads that it rotates.
  fastrope_table_layout layout;
  fastrope_type type;
  void* data;
  void* sin;
  int64_t rows;
  int64_t columns;
  int64_t row_stride;  ///< In elements; 0 stands for `columns`.
  int64_t head_sets;   ///< 0 stands for 1.
  int64_t head_set_stride;
  int64_t tokens;  ///< In prepared angles, the rows of each batch entry.
  fastrope_isa isa;
} fastrope_table;

/// The elements that `fastrope_prepared_table` needs; 0 if it would fail.
int64_t fastrope_prepared_size(const fastrope_plan* plan, int64_t batches, int64_t tokens);

/// Describes a table with a row for each token of a step. Fill it once, then rotate each layer with
/// it and `fastrope_in_order()`.
fastrope_status fastrope_prepared_table(const fastrope_plan* plan, void* buffer, fastrope_type type,
                                        int64_t batches, int64_t tokens, fastrope_table* table);

/// Writes to row n the angles of the n-th token, so that rotating by the table does `action`.
fastrope_status fastrope_fill(fastrope_action action, const fastrope_plan* plan,
                              fastrope_positions positions, const fastrope_table* table);

/// @param action  FASTROPE_ROTATE or FASTROPE_BACKWARD.
fastrope_status fastrope_apply_table(fastrope_action action, const fastrope_table* table,
                                     fastrope_positions positions, const fastrope_operand* operands,
                                     int count, const fastrope_part* part);

// Calls that are checked once

/// It outlives its plan and its arguments, but not the data, weights, slots or angles that they
/// point at. Many threads may run it at once.
typedef struct fastrope_call fastrope_call;

fastrope_call* fastrope_make_call(fastrope_action action, const fastrope_plan* plan,
                                  const fastrope_operand* operands, int count,
                                  fastrope_error* error);

fastrope_call* fastrope_make_table_call(fastrope_action action, const fastrope_table* table,
                                        const fastrope_operand* operands, int count,
                                        fastrope_error* error);

fastrope_status fastrope_run(const fastrope_call* call, fastrope_positions positions,
                             const fastrope_part* part);

/// Points the call at other data, weights and slots. The operands must be alike in all else.
fastrope_status fastrope_rebind(fastrope_call* call, const fastrope_operand* operands, int count);

void fastrope_free_call(fastrope_call* call);

// Attention scores from unrotated keys. The implementation has them with FASTROPE_WITH_SCORES.

/// out[query token, query head, key token] = scale * q . rotated(key).
///
/// @param queries  Already rotated: F32, F16 or BF16. Their heads are a multiple of the keys'.
/// @param keys     Of those types, FP8 or Q8_0. They may have slots, a scale and a range.
/// @param out      F32, with the queries' batches, tokens and heads. Its `head_dim` is key tokens.
fastrope_status fastrope_scores(const fastrope_plan* plan, fastrope_positions key_positions,
                                const fastrope_view* queries, const fastrope_operand* keys,
                                const fastrope_view* out, double scale, const fastrope_part* part);

/// It is used as a `fastrope_call` is, but may be rebound to other shapes too, as a cache grows.
typedef struct fastrope_scores_call fastrope_scores_call;

fastrope_scores_call* fastrope_make_scores_call(const fastrope_plan* plan,
                                                const fastrope_view* queries,
                                                const fastrope_operand* keys,
                                                const fastrope_view* out, double scale,
                                                fastrope_error* error);

fastrope_status fastrope_run_scores(const fastrope_scores_call* call,
                                    fastrope_positions key_positions, const fastrope_part* part);

fastrope_status fastrope_rebind_scores(fastrope_scores_call* call, const fastrope_view* queries,
                                       const fastrope_operand* keys, const fastrope_view* out);

void fastrope_free_scores_call(fastrope_scores_call* call);

#ifdef __cplusplus
}
#endif

#endif

#if defined(FASTROPE_IMPLEMENTATION) && !defined(FASTROPE_IMPLEMENTED)
#define FASTROPE_IMPLEMENTED
#ifndef __cplusplus
#error "define FASTROPE_IMPLEMENTATION in a C++ file, or link the CMake target fastrope::c"
#else
#include "fastrope/c/cold.hpp"

#include "fastrope/c/calls.hpp"
FASTROPE_BEGIN_COLD
#include "fastrope/c/models.hpp"
#include "fastrope/c/plans.hpp"
FASTROPE_END_COLD
#ifdef FASTROPE_WITH_SCORES
#include "fastrope/c/scores.hpp"
#endif
#ifdef FASTROPE_WITH_JSON
#include "fastrope/c/hf_config.hpp"
#endif
#endif
#endif
