#include "collector/cuda/libraries/operands.h"

#include <algorithm>

namespace ridgeline::cuda {
namespace {

struct CodedType {
  int64_t cuda;
  int64_t cudnn;
  DataType type;
};

constexpr int64_t kNoCode = -1;
constexpr auto kCodedTypes = std::to_array<CodedType>({
    {kFloat, 0, {6, 4, NumberType::fp32}},
    {kDouble, 1, {7, 8, NumberType::fp64}},
    {kHalf, 2, {5, 2, NumberType::fp16}},
    {14, 9, {15, 2, NumberType::bf16}},
    {kComplexFloat, 20, {9, 8, NumberType::fp32, true}},
    {kComplexDouble, 21, {10, 16, NumberType::fp64, true}},
    {6, kNoCode, {8, 4, NumberType::fp16, true}},
    {3, 3, {1, 1, NumberType::int8}},
    {8, 6, {0, 1, NumberType::int8}},
    {kNoCode, 11, {11, 1, NumberType::int8}},
    {22, kNoCode, {27, 2, NumberType::int32}},
    {kInt, 4, {3, 4, NumberType::int32}},
    {kLong, 10, {4, 8, NumberType::int32}},
    {28, 12, {24, 1, NumberType::fp8}},
    {29, 13, {23, 1, NumberType::fp8}},
    {30, 15, {44, 1, NumberType::fp8}},
    {33, 16, {45, 0.5, NumberType::fp4}},
});

std::optional<DataType> type_coded(int64_t code, int64_t CodedType::* scheme) {
  const auto* found = std::ranges::find(kCodedTypes, code, scheme);
  return found != kCodedTypes.end() && code != kNoCode ? std::optional(found->type) : std::nullopt;
}

}  // namespace

bool DataType::is_zero(const void* value) const {
  return value != nullptr && std::ranges::all_of(std::span(static_cast<const char*>(value), static_cast<size_t>(bytes)),
                                                 [](char byte) { return byte == 0; });
}

std::optional<DataType> cuda_type(int64_t code) { return type_coded(code, &CodedType::cuda); }

std::optional<DataType> cudnn_type(int64_t code) { return type_coded(code, &CodedType::cudnn); }

// Whether TF32 was used shows in the kernel's name.
NumberType type_in_products(int64_t compute_type, NumberType of_data) {
  constexpr int64_t kFloatAsHalf = 74;
  constexpr int64_t kFloatAsBfloat = 75;
  if (of_data != NumberType::fp32) return of_data;
  return compute_type == kFloatAsHalf ? NumberType::fp16 : compute_type == kFloatAsBfloat ? NumberType::bf16 : of_data;
}

double volume_of(std::span<const int64_t> sizes) {
  double volume = 1;
  for (const int64_t size : sizes) volume *= static_cast<double>(size);
  return volume;
}

void Operands::add(const std::optional<DataType>& type, std::span<const int64_t> sizes, double passes) {
  is_known_ = is_known_ && type && std::ranges::all_of(sizes, [](int64_t size) { return size >= 0; });
  if (!is_known_) return;
  spool::add_tensor(inputs_, type->scalar_type, sizes);
  bytes_ += passes * volume_of(sizes) * type->bytes;
}

void Operands::state_work(double flops, NumberType type, bool is_product) {
  // Outside products, narrow types are computed as fp32.
  if (!is_product && type != NumberType::fp64) type = NumberType::fp32;
  if (is_known_) spool::add_work(inputs_, {flops, bytes_, type, is_product ? 1 : 0});
}

}  // namespace ridgeline::cuda
