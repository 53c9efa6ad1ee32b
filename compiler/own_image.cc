#include "compiler/own_image.h"

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

// The linker defines it as the image's ELF header.
extern "C" const Elf64_Ehdr __ehdr_start;

namespace stepc {
namespace {

const char* image() { return reinterpret_cast<const char*>(&__ehdr_start); }

llvm::ArrayRef<Elf64_Phdr> segments() {
  return {reinterpret_cast<const Elf64_Phdr*>(image() + __ehdr_start.e_phoff),
          __ehdr_start.e_phnum};
}

uint64_t offsetOf(const Elf64_Phdr& segment) {
  const auto* first = llvm::find_if(segments(), [](auto& each) { return each.p_type == PT_LOAD; });
  return segment.p_vaddr - first->p_vaddr;
}

}  // namespace

llvm::StringRef buildId() {
  for (const Elf64_Phdr& segment : segments()) {
    if (segment.p_type != PT_NOTE) continue;
    const char* notes = image() + offsetOf(segment);
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= segment.p_memsz;) {
      const auto* note = reinterpret_cast<const Elf64_Nhdr*>(notes + at);
      size_t contents = llvm::alignTo(at + sizeof(Elf64_Nhdr) + note->n_namesz, segment.p_align);
      if (note->n_type == NT_GNU_BUILD_ID) return {notes + contents, note->n_descsz};
      at = llvm::alignTo(contents + note->n_descsz, segment.p_align);
    }
  }
  return {};
}

void releaseReadOnlyPages() {
  uint64_t page = getpagesize();
  for (const Elf64_Phdr& segment : segments()) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
    uint64_t begin = llvm::alignTo(offsetOf(segment), page);
    uint64_t end = llvm::alignDown(offsetOf(segment) + segment.p_filesz, page);
    if (begin < end) madvise(const_cast<char*>(image()) + begin, end - begin, MADV_DONTNEED);
  }
}

}  // namespace stepc
