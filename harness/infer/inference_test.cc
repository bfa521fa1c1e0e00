#include "harness/infer/inference.h"

#include <gmock/gmock.h>

#include "harness/infer/function_rules.h"
#include "harness/scan/scan.h"
#include "regress/variants.h"

namespace bindsan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Inferred {
 public:
  // `functions` come after a tensor type t and a model type m, with their makers and releases.
  explicit Inferred(const std::string& functions, const std::string& top_comment = "",
                    const std::string& symbols = "") {
    const fs::path path = folder_.path() / "b.h";
    write_file(path,
               top_comment +
                   "#include <stddef.h>\n#include <stdint.h>\nstruct b_tensor; struct b_model;\n"
                   "b_tensor* b_new(); void b_free(b_tensor*); b_model* b_model_new(); void "
                   "b_model_free(b_model*);\n\n" +
                   functions);
    Target target{.declarations = scan_headers({.headers = {path}}).declarations};
    for (Declaration& declaration : target.declarations) declaration.is_exported = true;
    target.profile = infer_profile(target, {.symbols = symbols, .runs_trials = false});
    api_ = target.model();
  }

  const Api& api() const { return api_; }
  const Function& f() const { return api_.functions.at(api_.find_function("f")); }
  const Function& named(const char* name) const {
    return api_.functions.at(api_.find_function(name));
  }

 private:
  TemporaryFolder folder_;
  Api api_;
};

TEST(Inference, RecordsThatShareOnlyATagAreDifferentHandles) {
  const Inferred inferred(R"(
      template <typename T> struct box;
      namespace a { struct net; }
      namespace b { struct net; }
      typedef box<int>* ints_t; typedef box<float>* floats_t;
      typedef a::net* first_t; typedef b::net* second_t;
      ints_t ints_new(); floats_t floats_new(); first_t first_new(); second_t second_new();)");
  const auto made_by = [&](const char* name) { return inferred.named(name).result.type.handle; };
  EXPECT_NE(made_by("ints_new"), made_by("floats_new"));
  EXPECT_NE(made_by("first_new"), made_by("second_new"));
}

TEST(Cues, SplitsNamesOfAnyStyle) {
  EXPECT_THAT(words_of("THSTensor_getItem2_"), ElementsAre("ths", "tensor", "get", "item2"));
  EXPECT_EQ(dtype_named("KeelTypeUInt8"), "uint8");
  EXPECT_EQ(dtype_named("X_F64"), "float64");
  EXPECT_EQ(dtype_named("kComplexFloat"), "");
}

TEST(Inference, SizesUntypedDataByItsShapeAndTheRuntimesDtype) {
  const Inferred inferred(
      "b_tensor* f(void* vs, int64_t* dims, size_t ndims, size_t element_size, int type);", "",
      "\n_ZN3c10 U");
  const std::vector<Param>& params = inferred.f().params;
  EXPECT_EQ(params[0].type.length.from, Length::From::Expression);
  EXPECT_NE(params[3].source, Source::Program);
  EXPECT_EQ(params[4].type.kind, Kind::Code);
}

TEST(Inference, PairsArraysWithTheirLengths) {
  const Inferred inferred(
      "void f(int numDims, const int64_t* dims, const float* w, int w_len, const int* k, int "
      "kernel_size);"
      "\n#define _In_reads_(x)\nvoid g(size_t total, _In_reads_(total) const int* v);");
  EXPECT_THAT(inferred.f().skip_reason, HasSubstr("'k'"));
  EXPECT_EQ(inferred.named("g").params[0].source, Source::Count);
  const Inferred paired("void f(int numDims, const int64_t* dims, const float* w, int w_len);");
  EXPECT_EQ(paired.f().params[1].type.length.param, 0);
  EXPECT_EQ(paired.f().params[2].type.length.param, 3);
}

TEST(Inference, TakesTheCautiousReadingAndSaysSo) {
  const Inferred inferred(R"(char* f(b_tensor* t);
      b_tensor* b_model_weights(b_model* m);
      void b_model_add(b_model* m, b_tensor* t);
      b_tensor* b_from(void* data, size_t size);
      void b_shape(b_tensor* t, int64_t* sizes);)");
  EXPECT_EQ(inferred.f().result.type.release.by, MemoryRelease::By::Unknown);
  EXPECT_TRUE(inferred.named("b_model_weights").single_results.empty());
  EXPECT_EQ(inferred.named("b_model_add").params[1].type.lifetime.until,
            Lifetime::Until::ProgramEnd);
  EXPECT_EQ(inferred.named("b_from").params[0].type.lifetime.until, Lifetime::Until::ProgramEnd);
  EXPECT_EQ(inferred.named("b_shape").params[1].type.length.constant(), 1024);
  EXPECT_THAT(inferred.f().result.doubt, HasSubstr("who frees it"));
  EXPECT_THAT(inferred.named("b_model_weights").result.doubt, HasSubstr("who owns it"));
}

TEST(Inference, WritesEachKeyOnceForAStructThatIsPassedTwice) {
  const Inferred inferred(
      "struct list { b_tensor** array; int64_t size; }; void f(list first, list second);");
  EXPECT_EQ(inferred.f().skip_reason, "");
  EXPECT_EQ(inferred.f().params[1].type.members[1].source, Source::Count);
}

TEST(InferredRule, BetterEvidenceRemovesTheDoubtsThatItSettles) {
  std::vector<InferredRule> rules = {{.function = "f",
                                      .param = "p",
                                      .settings = {{"pointer", "fill"}, {"length", 64}},
                                      .doubt = "its length is not stated",
                                      .otherwise = {{{"length", 65536}}, {{"kept", "program"}}}}};
  overrule(rules, {.function = "f", .param = "p", .settings = {{"length", "n"}}});
  ASSERT_EQ(rules.size(), 2);
  EXPECT_EQ(rules[0].settings, (Reading{{"pointer", "fill"}}));
  EXPECT_EQ(rules[0].doubt, "");
  EXPECT_THAT(rules[0].otherwise, ElementsAre(Reading{{"kept", "program"}}));
}

TEST(Inference, BelievesComments) {
  const Inferred inferred(R"(/** Release it with free().
                              *  @param bias  May be NULL. */
                             char* f(b_tensor* input, b_tensor* bias);
                             // Takes ownership of `t`.
                             void g(b_model* m, b_tensor* t);)");
  EXPECT_EQ(inferred.f().result.type.release.by, MemoryRelease::By::Free);
  EXPECT_FALSE(inferred.f().params[0].type.nullable);
  EXPECT_TRUE(inferred.f().params[1].type.nullable);
  EXPECT_EQ(inferred.named("g").params[0].type.ownership, Ownership::Borrowed);
  EXPECT_EQ(inferred.named("g").params[1].type.ownership, Ownership::Owned);
}

TEST(Inference, WordInTheTopCommentLeavesCautionOn) {
  const Inferred inferred("void b_model_add(b_model* m, b_tensor* t); b_tensor* f(b_model* m);",
                          "// Log lines come in any order. The log belongs to the caller.\n");
  EXPECT_EQ(inferred.named("b_model_add").params[1].type.lifetime.until,
            Lifetime::Until::ProgramEnd);
  EXPECT_TRUE(inferred.f().single_results.empty());
  const Inferred general("b_tensor* f(b_model* m);", "// Every result is owned by the caller.\n");
  EXPECT_EQ(general.f().single_results.size(), 1);
}

TEST(Inference, ReadsWhoASentenceIsAbout) {
  const Inferred inferred(R"(// Does not take ownership of `a`. If `b` may be null, `a` is needed.
                             void f(b_model* m, b_tensor* a, b_tensor* b);)");
  EXPECT_EQ(inferred.f().params[1].type.ownership, Ownership::Borrowed);
  EXPECT_FALSE(inferred.f().params[1].type.nullable);
  EXPECT_TRUE(inferred.f().params[2].type.nullable);
}

TEST(Inference, SeveralArraysShareOneLength) {
  const Inferred inferred("void f(const char** input_names, b_tensor** inputs, int ninputs);");
  EXPECT_EQ(inferred.f().params[0].type.length.param, 2);
  EXPECT_EQ(inferred.f().params[1].type.length.param, 2);
  EXPECT_EQ(inferred.f().params[1].source, Source::Program);
}

TEST(Inference, AsksForTheSizeFirst) {
  const Inferred inferred(R"(int64_t b_model_count(b_model* m);
                             // Allocate `scores` for b_model_count() numbers.
                             void f(b_model* m, double* scores);)");
  const Expression& length = inferred.f().params[1].type.length.expression;
  EXPECT_EQ(length.op, Expression::Op::Query);
  EXPECT_EQ(length.value, inferred.api().find_function("b_model_count"));
}

TEST(Inference, TellsSubclassesByTheirFamiliesOfFunctions) {
  const Inferred inferred(R"(b_model* b_Conv_ctor(); void b_Conv_tune(b_model* m);
                             b_model* b_Pool_ctor(); void b_Pool_tune(b_model* m);
                             b_model* b_Norm_ctor(); void b_Norm_tune(b_model* m);
                             void b_model_train(b_model* m);)");
  EXPECT_EQ(inferred.api().handle_name(inferred.named("b_Pool_tune").params[0].type),
            "Pool b_model");
  EXPECT_EQ(inferred.api().handle_name(inferred.named("b_model_train").params[0].type), "b_model");
}

TEST(Inference, NeverCallsWhatMayReachOutside) {
  const Inferred inferred(
      "void f(const char* url); void b_shutdown(); void b_init(); void b_free_all(b_tensor** all, "
      "int n);");
  EXPECT_FALSE(inferred.f().is_callable());
  EXPECT_FALSE(inferred.named("b_shutdown").is_callable());
  EXPECT_FALSE(inferred.named("b_free_all").is_callable());
  EXPECT_THAT(inferred.api().setup, ElementsAre(inferred.api().find_function("b_init")));
}

TEST(Inference, TrialsSettleWhatNamesLeaveOpen) {
  const Api api = scan_target({.sources = {.headers = {binding_header("hostile")}},
                               .library = variant_library("hostile", "correct")})
                      .model();
  EXPECT_EQ(api.functions.at(api.handles.at(0).release).name, "hs_thing_release");
  EXPECT_EQ(api.functions.at(api.find_function("hs_thing_sibling")).single_results.size(), 1);
  EXPECT_EQ(api.functions.at(api.find_function("hs_thing_child")).single_results.size(), 0);
}

}  // namespace
}  // namespace bindsan
