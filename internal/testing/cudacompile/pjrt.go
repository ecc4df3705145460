//go:build cudacompile

package main

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include "pjrt_c_api.h"

static const PJRT_Api *api;
static PJRT_TopologyDescription *topology;

// Each function returns NULL or a message.
static const char *message(PJRT_Error *error) {
	PJRT_Error_Message_Args args = {.struct_size = PJRT_Error_Message_Args_STRUCT_SIZE, .error = error};
	api->PJRT_Error_Message(&args);
	return strndup(args.message, args.message_size);
}

#define CALL(function, args, ...) \
	function##_Args args = {.struct_size = function##_Args_STRUCT_SIZE, __VA_ARGS__}; \
	{ PJRT_Error *error = api->function(&args); if (error) return message(error); }

static PJRT_NamedValue option(const char *name, const char *value) {
	return (PJRT_NamedValue){.struct_size = PJRT_NamedValue_STRUCT_SIZE, .name = name, .name_size = strlen(name),
		.type = PJRT_NamedValue_kString, .string_value = value, .value_size = strlen(value)};
}

static const char *open_plugin(const char *path, const char *card) {
	void *library = dlopen(path, RTLD_LAZY);
	const PJRT_Api *(*get)(void) = library ? dlsym(library, "GetPjrtApi") : NULL;
	if (!get) return dlerror();
	api = get();
	CALL(PJRT_Plugin_Initialize, started)
	PJRT_NamedValue options[] = {option("topology", "1x1x1"), option("target_config", card)};
	CALL(PJRT_TopologyDescription_Create, created, .topology_name = "", .create_options = options, .num_options = 2)
	topology = created.topology;
	return NULL;
}

static const char *compile(char *text, int64_t *bytes) {
	// A CompileOptionsProto that asks for one replica and one partition.
	static const char options[] = {3 << 3 | 2, 4, 4 << 3, 1, 5 << 3, 1};
	PJRT_Program program = {.struct_size = PJRT_Program_STRUCT_SIZE, .code = text, .code_size = strlen(text), .format = "mlir", .format_size = 4};
	CALL(PJRT_Compile, compiled, .topology = topology, .program = &program, .compile_options = options, .compile_options_size = sizeof options)
	CALL(PJRT_Executable_GetCompiledMemoryStats, stats, .executable = compiled.executable)
	*bytes = stats.argument_size_in_bytes + stats.output_size_in_bytes - stats.alias_size_in_bytes + stats.temp_size_in_bytes;
	CALL(PJRT_Executable_Destroy, destroyed, .executable = compiled.executable)
	return NULL;
}
*/
import "C"

import (
	_ "embed"
	"errors"
	"unsafe"
)

//go:embed h100.textproto
var card string

// openCompiler loads a CUDA plugin with a description of a card in place of a client, which go-xla cannot do.
func openCompiler(plugin string) error {
	return failure(C.open_plugin(C.CString(plugin), C.CString(card)))
}

// compile returns the memory that a program's inputs, outputs and scratch take.
func compile(stableHLO string) (int64, error) {
	text := C.CString(stableHLO)
	defer C.free(unsafe.Pointer(text))
	var bytes C.int64_t
	err := failure(C.compile(text, &bytes))
	return int64(bytes), err
}

func failure(message *C.char) error {
	if message == nil {
		return nil
	}
	return errors.New(C.GoString(message))
}
