// Package luavm runs Redis scripts on gopher-lua, the interpreter inside miniredis. miniredis's own
// EVAL cannot be stopped, prints numbers by Go's rules and builds an interpreter for every call.
package luavm

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/cachecheck/cachecheck/internal/resp"
)

// Limits on one run. They count work and not time, so that a run always ends the same way.
const (
	maxInstructions = 1_000_000
	maxBytes        = 64 << 20 // of all the strings built and tables measured
	maxUnpacked     = 7000     // Redis stops at about 8000
	maxIndex        = 100_000  // gopher-lua allocates every slot below an index
	maxDepth        = 60       // of nested tables
)

// Caller executes a script's command. An error abandons the run, and no pcall catches it.
type Caller func(words []string) (resp.Value, error)

// VM runs scripts one at a time. No run leaves anything behind for the next.
type VM struct {
	state       *lua.LState
	globals     map[string]lua.LValue
	libraries   map[string]*lua.LTable // the metatable of each library's read-only view
	globalsMeta *lua.LTable
	null        *lua.LUserData // cjson.null
	run
}

// run is what a VM knows of the script in progress.
type run struct {
	script       *Script
	call         Caller
	keys, args   *lua.LTable
	instructions int
	bytes        int
	refusal      error
}

// New returns a VM.
func New() *VM {
	vm := &VM{state: lua.NewState(lua.Options{SkipOpenLibs: true, RegistrySize: 256, RegistryMaxSize: 1 << 16, RegistryGrowStep: 1024})}
	vm.null = vm.state.NewUserData()
	vm.openLibraries()
	vm.state.SetContext(meter{context.Background(), vm})
	return vm
}

// Close releases the VM.
func (vm *VM) Close() { vm.state.Close() }

// Run returns a script's reply. An error names what the script needs and the VM lacks.
func (vm *VM) Run(s *Script, keys, args []string, call Caller) (resp.Value, error) {
	l := vm.state
	vm.run = run{script: s, call: call, keys: vm.stringTable(keys), args: vm.stringTable(args)}
	defer l.SetTop(0)
	main := l.NewFunctionFromProto(s.proto)
	main.Env = vm.view(vm.globalsMeta)
	l.Push(main)
	var reply resp.Value
	if err := vm.protect(0, 1); err != nil {
		reply = vm.errorReply(err)
	} else {
		reply = vm.toReply(l.Get(-1), 0)
	}
	return reply, vm.refusal
}

// address matches how gopher-lua prints a reference, which differs from run to run.
var address = regexp.MustCompile(`(table|function|userdata): 0x`)

// protect calls the function on the stack, and returns what it raised, if anything.
func (vm *VM) protect(args, results int) lua.LValue {
	var raised *lua.ApiError
	if !errors.As(vm.state.PCall(args, results, nil), &raised) {
		return nil
	}
	if raised.Type == lua.ApiErrorPanic {
		vm.refuse("a Lua script that crashes the model (%v)", raised.Object)
	}
	switch text := lua.LVAsString(raised.Object); {
	case strings.HasSuffix(text, "stack overflow") || strings.HasSuffix(text, "registry overflow"):
		vm.refuse("a Lua script that overflows the model's stack")
	case address.MatchString(text):
		vm.refuse("a Lua error that names an address")
	}
	return raised.Object
}

// refuse ends the run at its next instruction.
func (vm *VM) refuse(format string, args ...any) {
	if vm.refusal == nil {
		vm.refusal = fmt.Errorf(format, args...)
	}
}

// abort ends the run at once.
func (vm *VM) abort(format string, args ...any) {
	vm.refuse(format, args...)
	vm.state.RaiseError("refused")
}

// spend accounts for work that takes one instruction whatever its size.
func (vm *VM) spend(bytes int) (affordable bool) {
	if vm.bytes += bytes; vm.bytes > maxBytes {
		vm.refuse("a Lua script that handles over %d MB of data", maxBytes>>20)
	}
	return vm.refusal == nil
}

// meter counts instructions: gopher-lua asks its context before each one.
type meter struct {
	context.Context
	vm *VM
}

func (m meter) Done() <-chan struct{} {
	if m.vm.instructions++; m.vm.instructions > maxInstructions {
		m.vm.refuse("a Lua script that runs for over %d instructions", maxInstructions)
	}
	if m.vm.refusal == nil {
		return nil
	}
	done := make(chan struct{})
	close(done)
	return done
}

func (m meter) Err() error { return m.vm.refusal }
