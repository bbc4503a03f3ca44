// A plugin for qemu-aarch64 that samples what a program executes. Its arguments
// are out=PATH, and mark=ADDRESS for each function to watch. The first of those
// switches the log on and off. Its lines hold numbers in hexadecimal:
//
//   s INSTRUCTIONS BYTES ADDRESS   a sample, with the totals so far
//   m INSTRUCTIONS BYTES ADDRESS   a watched function was called
//   w ADDRESS LENGTH ...           a window: blocks that ran one after another
//
// BYTES are those that moved between memory and a modelled cache.

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

// Distributions do not ship QEMU's header, so these declare the little that is used.
typedef void on_block(unsigned thread, void *data);
typedef void on_access(unsigned thread, uint32_t info, uint64_t address, void *data);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*)(uint64_t id, void *tb));
void qemu_plugin_register_vcpu_tb_exec_cb(void *tb, on_block *, int flags, void *data);
void qemu_plugin_register_vcpu_mem_cb(void *insn, on_access *, int flags, int kinds, void *data);
void *qemu_plugin_tb_get_insn(void *tb, size_t index);
size_t qemu_plugin_tb_n_insns(void *tb);
uint64_t qemu_plugin_tb_vaddr(void *tb);
bool qemu_plugin_mem_is_store(uint32_t info);
int qemu_plugin_version = API_VERSION;

enum {
	THREADS = 64,
	MARKS = 8,
	SAMPLES_PER_WINDOW = 256,
	LINE_BYTES = 64,
	CACHE_LINES = (256 << 10) / LINE_BYTES, // one core's share of the Pi's L2
	LOADS_AND_STORES = 3,
};

struct block {
	uint64_t address;
	int64_t length;
	int mark; // from 1, or 0
};

static struct thread {
	int64_t uncounted, period, window_length, window_blocks;
	struct block *window[WINDOW_LENGTH];
	bool in_window;
} threads[THREADS];

static FILE *out;
static bool on;
static uint64_t marks[MARKS], instructions, bytes, samples;
static struct { uint64_t line; bool dirty; } cache[CACHE_LINES];

static void write_line(struct thread *t, char kind, uint64_t address) {
	instructions += t->uncounted;
	fprintf(out, "%c %" PRIx64 " %" PRIx64 " %" PRIx64 "\n", kind, instructions, bytes, address);
	t->period -= t->uncounted;
	t->uncounted = 0;
}

static void extend_window(struct thread *t, struct block *b) {
	t->window[t->window_blocks++] = b;
	if ((t->window_length += b->length) < WINDOW_LENGTH) return;
	flockfile(out);
	fputc('w', out);
	for (int i = 0; i < t->window_blocks; i++) fprintf(out, " %" PRIx64 " %" PRIx64, t->window[i]->address, t->window[i]->length);
	fputc('\n', out);
	funlockfile(out);
	t->in_window = t->window_length = t->window_blocks = 0;
}

static void executed(unsigned thread, void *data) {
	struct block *b = data;
	struct thread *t = &threads[thread % THREADS];
	if (b->mark == 1) on = !on;
	if (b->mark == 1 || (b->mark && on)) write_line(t, 'm', b->address);
	if (b->mark == 1) fflush(out);
	if (!on) return;
	if (t->in_window) extend_window(t, b);
	if ((t->uncounted += b->length) < t->period) return;
	write_line(t, 's', b->address + 4 * (random() % b->length));
	// Samples thin out as the trace grows, and fall unevenly so that no loop keeps step with them.
	t->period = 1 + random() % (200 + instructions / 50000);
	t->in_window |= ++samples % SAMPLES_PER_WINDOW == 0;
}

// The cache has one place for each line, which is chosen by a hash so that no stride is unlucky.
static void accessed(unsigned thread, uint32_t info, uint64_t address, void *data) {
	uint64_t line = address / LINE_BYTES, place = (line + (line / CACHE_LINES * 0x9E3779B97F4A7C15 >> 40)) % CACHE_LINES;
	if (cache[place].line != line) {
		bytes += on * LINE_BYTES * (1 + cache[place].dirty);
		cache[place].line = line;
		cache[place].dirty = false;
	}
	cache[place].dirty = cache[place].dirty || qemu_plugin_mem_is_store(info);
}

static void translated(uint64_t id, void *tb) {
	struct block *b = malloc(sizeof *b);
	*b = (struct block){qemu_plugin_tb_vaddr(tb), qemu_plugin_tb_n_insns(tb)};
	for (int i = 0; i < MARKS; i++)
		if (marks[i] == b->address) b->mark = i + 1;
	qemu_plugin_register_vcpu_tb_exec_cb(tb, executed, 0, b);
	for (int i = 0; i < b->length; i++) qemu_plugin_register_vcpu_mem_cb(qemu_plugin_tb_get_insn(tb, i), accessed, 0, LOADS_AND_STORES, NULL);
}

int qemu_plugin_install(uint64_t id, void *info, int argc, char **argv) {
	char path[4096];
	for (int i = 0, marked = 0; i < argc; i++) {
		if (sscanf(argv[i], "out=%4095[^\n]", path) == 1) out = fopen(path, "w");
		if (marked < MARKS) marked += sscanf(argv[i], "mark=%" SCNx64, &marks[marked]);
	}
	qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
	return out == NULL;
}
