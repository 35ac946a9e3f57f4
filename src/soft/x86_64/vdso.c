#include "soft/x86_64/vdso.h"

#include <sys/mman.h>

#include "soft/x86_64/code_map.h"
#include "soft/x86_64/report.h"

static struct {
	uint64_t start;
	uint64_t size; /* 0 if all of it is counted */
	const Elf64_Sym *symbols;
	size_t symbol_count;
	const char *names;
} vdso;

/* It is mapped whole, with its section headers last, and is linked at address 0. */
void vdso_start(uint64_t address)
{
	const Elf64_Ehdr *header = (const void *)address;

	if (!address)
		return;

	const Elf64_Shdr *sections = (const void *)(address + header->e_shoff);
	uint64_t end = page_up((uint64_t)(sections + header->e_shnum));

	code_map_add((struct region){ .start = address,
				      .end = end,
				      .file = report_needs_names() ? report_file("[vdso]") : 0,
				      .protection = PROT_READ | PROT_EXEC });
	for (size_t i = 0; i < header->e_shnum && !process.settings.aslr; i++) {
		if (sections[i].sh_type != SHT_DYNSYM)
			continue;
		vdso.start = address;
		vdso.size = end - address;
		vdso.symbols = (const void *)(address + sections[i].sh_offset);
		vdso.symbol_count = sections[i].sh_size / sizeof(Elf64_Sym);
		vdso.names = (const char *)address + sections[sections[i].sh_link].sh_offset;
	}
}

static bool is_steady(const char *name)
{
	return !strcmp(name, "__vdso_time") || !strcmp(name, "__vdso_getcpu") ||
	       !strcmp(name, "__vdso_clock_getres");
}

enum vdso_role vdso_role_of(uint64_t pc)
{
	uint64_t offset = pc - vdso.start;
	enum vdso_role role = VDSO_SILENT;

	if (offset >= vdso.size)
		return VDSO_COUNTED;
	for (const Elf64_Sym *symbol = vdso.symbols; symbol < vdso.symbols + vdso.symbol_count;
	     symbol++) {
		if (offset - symbol->st_value < symbol->st_size &&
		    is_steady(vdso.names + symbol->st_name))
			return VDSO_COUNTED;
		if (offset == symbol->st_value)
			role = VDSO_ENTRY;
	}
	return role;
}
