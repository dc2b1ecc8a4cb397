#include <csignal>

#include <nlohmann/json.hpp>
#include <sys/wait.h>

#include "support/fixtures.hpp"
#include "vtakit/isa/program_folder.hpp"

namespace vtakit::test {
namespace {

const std::string fresh = "fresh";

int64_t entries_in(const TempDir& dir) {
  return std::distance(fs::directory_iterator(dir.path()), {});
}

TEST(OutputFiles, ChangeNothingUntilCommitted) {
  const TempDir dir;
  const fs::path old = dir.write("old", "precious");
  {
    OutputFiles files;
    files.write(old, bytes_of(fresh));
    files.make_folder(dir / "a/b");
    files.write(dir / "a/b/new", bytes_of(fresh));
    EXPECT_THAT(refusal([&] { files.write(dir / "missing/file", {}); }), HasSubstr("No such file"));
    EXPECT_THAT(refusal([&] { files.write(dir.path(), {}); }), HasSubstr("Is a directory"));
    EXPECT_NE(refusal([&] { files.make_folder(old); }), "");
  }
  EXPECT_EQ(file_text(old), "precious");
  EXPECT_EQ(entries_in(dir), 1);
}

TEST(OutputFiles, KeepPermissionsLinksAndDevices) {
  const TempDir dir;
  const fs::path real = dir.write("real", "old");
  const auto private_mode = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(real, private_mode);
  fs::create_symlink(real, dir / "link");
  OutputFiles files;
  files.write(dir / "link", bytes_of(fresh));
  files.write("/dev/null", bytes_of(fresh));
  files.commit();
  EXPECT_EQ(file_text(real), fresh);
  EXPECT_EQ(fs::status(real).permissions(), private_mode);
  EXPECT_TRUE(fs::is_symlink(dir / "link"));
  EXPECT_TRUE(fs::is_character_file("/dev/null"));
  EXPECT_EQ(entries_in(dir), 2);
}

TEST(OutputFiles, KnowAFileUnderAnyNameAndInEitherOrder) {
  const TempDir dir;
  const fs::path there = dir.write("there", "precious");
  const fs::path absent = dir / "absent";
  fs::create_directories(dir / "a/b");
  fs::create_symlink("a/b", dir / "deep");
  fs::create_symlink("there", dir / "soft");
  fs::create_symlink("absent", dir / "dangling");
  fs::create_hard_link(there, dir / "hard");
  for (const auto& [first, second] : {std::pair{there, dir / "soft"},
                                      {there, dir / "hard"},
                                      {there, dir / "deep/../../there"},
                                      {there, dir / "none/../soft"},
                                      {there, fs::relative(there)},
                                      {absent, dir / "dangling"},
                                      {absent, dir / "deep/.././../absent"}}) {
    const auto refusal_of = [&, &one = first, &other = second](bool one_is_input,
                                                               bool other_is_input) {
      OutputFiles files;
      return refusal([&] {
        one_is_input ? files.protect(one) : void(files.claim(one, "-a"));
        other_is_input ? files.protect(other) : void(files.claim(other, "-b"));
      });
    };
    EXPECT_EQ(refusal_of(true, true), "") << second;
    EXPECT_THAT(refusal_of(true, false), HasSubstr("-b would replace")) << second;
    EXPECT_THAT(refusal_of(false, true), HasSubstr("-a would replace")) << second;
    EXPECT_THAT(refusal_of(false, false), HasSubstr("two outputs, -a and -b")) << second;
  }

  OutputFiles files;
  files.protect(there);
  // Without the link in it, this would be the input.
  files.claim(dir / "deep/../there", "-a");
  files.claim("/dev/null", "-b");
  files.claim("/dev/null", "-c");
  EXPECT_THAT(refusal([&] { files.write(there, {}); }), HasSubstr("which is an input"));
  fs::create_symlink("loop", dir / "loop");
  EXPECT_THAT(refusal([&] { files.claim(dir / "loop", "-d"); }), HasSubstr("symbolic links"));
}

TEST(OutputFiles, ClearTheDraftsOfDeadRunsOnly) {
  const TempDir dir;
  OutputFiles live;
  live.write(dir / "live", bytes_of(fresh));
  const pid_t child = fork();
  if (child == 0) {
    OutputFiles killed;
    killed.write(dir / "killed", bytes_of(fresh));
    raise(SIGKILL);
  }
  waitpid(child, nullptr, 0);
  dir.write(".vtakit-" + std::to_string(child) + "-999999", "as 0.1.0 left it");
  const fs::path older = dir.write(".vtakit-" + std::to_string(getpid()) + "-999999", "0.1.0 runs");
  const fs::path users = dir.write(".vtakit-notes", "precious");
  ASSERT_EQ(entries_in(dir), 5);

  OutputFiles().claim(dir / "rerun", "-o");
  EXPECT_EQ(entries_in(dir), 3);
  live.commit();
  EXPECT_EQ(file_text(dir / "live"), fresh);
  EXPECT_TRUE(fs::exists(older) && fs::exists(users));
}

TEST(OutputFiles, ReplaceInAFolderOnlyWhatTheRecordShows) {
  const TempDir dir;
  const auto write = [&](
                         const FolderKind& kind, const std::function<void()>& meanwhile = [] {}) {
    return refusal([&] {
      OutputFiles files;
      files.claim_folder(dir.path(), kind, "-o");
      files.write(dir / kind.names[0], bytes_of(std::string("123456789")));
      meanwhile();
      files.commit();
    });
  };
  EXPECT_EQ(write({"list", {"a", "b"}}), "");
  // That is CRC-32's published check value.
  EXPECT_EQ(file_json(dir / "written-by-vtakit.json"), nlohmann::json::parse(R"({"version": 1,
      "files": {"a": {"for": "list", "bytes": 9, "crc32": 3421780262}}})"));
  EXPECT_THAT(write({"table", {"a"}}), HasSubstr("it is of a list, and not of a table"));
  EXPECT_EQ(write({"table", {"c"}}), "");
  EXPECT_EQ(write({"list", {"b", "a"}}), "");
  EXPECT_FALSE(fs::exists(dir / "a"));

  EXPECT_THAT(write({"table", {"c"}}, [&] { dir.write("c", "123456780"); }),
              HasSubstr("it has changed"));
  EXPECT_EQ(file_text(dir / "c"), "123456780");
  dir.write("a", "123456789");
  EXPECT_THAT(write({"list", {"b", "a"}}), HasSubstr("no record of writing it"));
  dir.write("written-by-vtakit.json", "[]");
  EXPECT_THAT(write({"other", {"d"}}), HasSubstr("is not a record"));
}

TEST(ReadFile, RefusesWhatItCannotRead) {
  const TempDir dir;
  EXPECT_THAT(refusal([&] { read_file(dir / "none", 9); }), HasSubstr("none: No such file"));
  EXPECT_THAT(refusal([&] { read_file(dir.path(), 9); }), HasSubstr("Is a directory"));
  EXPECT_THAT(refusal([&] { read_file(dir.write("long", "0123456789"), 9); }),
              HasSubstr("limit of 9 bytes"));
  EXPECT_THAT(refusal([&] { read_file("/dev/zero", 9); }), HasSubstr("limit of 9 bytes"));
}

class ProgramFolder : public testing::Test {
 protected:
  void SetUp() override {
    program_.layers = {{"a \"name\"\n", "CONV_2D", 0, 2, 99}};
    OutputFiles files;
    write_program(program_, dir_.path(), files);
    files.commit();
  }

  std::string refused_with(const std::string& file, std::string_view contents) const {
    dir_.write(file, contents);
    return refusal([&] { read_program(dir_.path()); });
  }

  TempDir dir_;
  Program program_ =
      program_of({no_op(Module::load), {Finish{}}}, {1, 2, 3}, Config().with({"LOG_BATCH=1"}));
};

TEST_F(ProgramFolder, ReadsWhatWasWritten) {
  const Program read = read_program(dir_.path(), std::nullopt, {"DRAM_LATENCY=9"});
  EXPECT_EQ(read.config.batch(), 2);
  EXPECT_EQ(read.config.dram_latency(), 9);
  EXPECT_EQ(read.instructions, program_.instructions);
  EXPECT_EQ(read.memory, program_.memory);
  EXPECT_EQ(read.layers, program_.layers);
}

TEST_F(ProgramFolder, ADumpIsToldFromItsLaunches) {
  OutputFiles files;
  write_program(program_, dir_ / "dump/0000", files);
  files.commit();
  EXPECT_THAT(refusal([&] { read_program(dir_ / "dump"); }),
              AllOf(HasSubstr("is a dump"), HasSubstr("dump/0000")));
}

TEST_F(ProgramFolder, KeepsRegionsSourceLinesAndBuffers) {
  program_.regions = {{"all", 0, 3}};
  program_.source = {"x.vta", {4, 9}};
  SavedBuffer& acc = program_.buffers.emplace(undefined_buffers(program_.config))[MemoryType::acc];
  acc.defined[0] = true;
  acc.contents[1] = 7;
  OutputFiles files;
  write_program(program_, dir_.path(), files);
  files.commit();
  const Program read = read_program(dir_.path());
  EXPECT_EQ(read.regions, program_.regions);
  EXPECT_EQ(read.source, program_.source);
  EXPECT_TRUE(read.buffers == program_.buffers);

  // As docs/commands.md lays it out: 8192 uops of 4 bytes come first, and ACC is fourth.
  const std::string saved = file_text(dir_ / "buffers.bin");
  EXPECT_EQ(saved.substr(0, 16), std::string("VTABUF1\n\0\x20\0\0\4\0\0\0", 16));
  EXPECT_EQ(saved.find('\7'), 48 + 8192 * 5 + 1024 * 257 + 1024 * 33 + 1);
  EXPECT_THAT(refusal([&] { read_program(dir_.path(), std::nullopt, {"LOG_BATCH=0"}); }),
              HasSubstr("buffers.bin: saved for other batch"));
  EXPECT_THAT(refused_with("buffers.bin", saved.substr(0, 20)), HasSubstr("it has 20 bytes"));
  EXPECT_THAT(refused_with("buffers.bin", "state"), HasSubstr("buffers.bin: not saved buffers"));
  EXPECT_THAT(
      refused_with("program.json",
                   R"({"version": 1, "regions": [{"name": "r", "address": 1, "bytes": 3}]})"),
      HasSubstr("ends beyond the memory's 3 bytes"));
  EXPECT_THAT(
      refused_with("program.json", R"({"version": 1, "source": {"file": "x", "lines": [1]}})"),
      HasSubstr("a number for each of the 2 instructions"));
}

TEST_F(ProgramFolder, ReadsFormatVersion1) {
  dir_.write(
      "program.json",
      R"({"version": 1, "layers": [{"name": "n", "op": "ADD", "begin": 1, "end": 2, "macs": 3}]})");
  EXPECT_THAT(read_program(dir_.path()).layers, ElementsAre(Layer{"n", "ADD", 1, 2, 3}));
}

TEST_F(ProgramFolder, NamesTheFileThatIsDamaged) {
  EXPECT_THAT(refused_with("program.json", R"({"version": 2})"),
              HasSubstr("program.json: format version 2"));
  EXPECT_THAT(refused_with("program.json", R"({"version": 1, "layers": [{"name": "n"}]})"),
              HasSubstr("\"op\" must be a string"));
  EXPECT_THAT(
      refused_with(
          "program.json",
          R"({"version": 1, "layers": [{"name": "n", "op": "", "begin": 0, "end": 3, "macs": 0}]})"),
      HasSubstr("beyond the stream's 2"));
  EXPECT_THAT(refused_with("insn.bin", "seventeen bytes.."), HasSubstr("insn.bin: truncated"));
  EXPECT_THAT(refused_with("insn.bin", ""), HasSubstr("insn.bin: the file is empty"));
  EXPECT_THAT(refused_with("config.json", "TARGET: sim"), HasSubstr("config.json: not JSON"));
  EXPECT_THAT(refusal([&] { read_program(dir_ / "dram.bin"); }), HasSubstr("not a program folder"));
}

}  // namespace
}  // namespace vtakit::test
