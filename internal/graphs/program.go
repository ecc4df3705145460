package graphs

import (
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
)

// A Program is a computation. Within one runner, its name, its variant and its inputs'
// shapes must determine what Build makes.
type Program struct {
	// Name comes first and is a literal, by which `make cuda-compile` knows that it has missed no program.
	Name    string
	Variant string
	// InPlace is the number of leading inputs that the outputs in the same positions replace.
	// Those inputs are consumed, and none may come from [Compose].
	InPlace int
	Build   func(inputs []*graph.Node) []*graph.Node
}

// compiled is a program for one set of shapes. Tracing it gives its outputs' shapes, and is much quicker than compiling.
type compiled struct {
	traced  sync.Once
	failure error
	graph   *graph.Graph
	shapes  []shapes.Shape
	compile func() error // does its work once
	started atomic.Bool  // by a rehearsal
}

func (c *compiled) finalize() {
	if c.graph != nil {
		c.graph.Finalize()
	}
}

func (s *shared) trace(p Program, inputs []*Array) *compiled {
	name := p.Name
	if p.Variant != "" {
		name += "_" + p.Variant
	}
	key := []byte(name)
	for _, a := range inputs {
		key = strconv.AppendInt(append(key, ' '), int64(a.shape.DType), 10)
		for _, n := range a.shape.Dimensions {
			key = strconv.AppendInt(append(key, 'x'), int64(n), 10)
		}
	}
	s.mutex.Lock()
	c := s.programs[string(key)]
	if c == nil {
		c = new(compiled)
		s.programs[string(key)] = c
	}
	s.mutex.Unlock()

	c.traced.Do(func() { c.failure = Guard(func() { s.build(c, name, p, inputs) }) })
	check(c.failure)
	return c
}

func (s *shared) build(c *compiled, name string, p Program, inputs []*Array) {
	c.graph = graph.NewGraph(s.client, name)
	parameters := make([]*graph.Node, len(inputs))
	for i, a := range inputs {
		parameters[i] = graph.Parameter(c.graph, fmt.Sprint("input", i), a.shape)
		if i < p.InPlace {
			aliasOutput(parameters[i], i)
		}
	}
	outputs := p.Build(parameters)
	for _, output := range outputs {
		c.shapes = append(c.shapes, output.Shape())
	}
	c.compile = sync.OnceValue(func() error {
		s.compiles.Add(1)
		return Guard(func() { c.graph.Compile(outputs...) })
	})
}
