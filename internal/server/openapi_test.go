package server

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/mechtrace/mechtrace/internal/project"
)

type schema struct {
	Ref                  string `json:"$ref"`
	Type                 any
	AnyOf                []*schema
	Items                *schema
	Required             []string
	Properties           map[string]*schema
	AdditionalProperties *schema
}

type document struct {
	Paths map[string]map[string]struct {
		Responses map[string]struct {
			Content map[string]struct{ Schema *schema }
		}
	}
	Components struct{ Schemas map[string]*schema }
}

var openAPI = sync.OnceValue(func() document { return decoded[document](string(must(assets.ReadFile("assets/openapi.json")))) })

// conforms checks an answer against the document. It is stricter than JSON Schema: every field must be described.
func conforms(route string, status int, body []byte) error {
	want := &schema{Ref: "Error"}
	if status < 400 {
		method, path, _ := strings.Cut(route, " ")
		content, ok := openAPI().Paths[path][strings.ToLower(method)].Responses[strconv.Itoa(status)].Content["application/json"]
		if !ok {
			return fmt.Errorf("status %d with JSON is not described", status)
		}
		want = content.Schema
	}
	return want.check("answer", decoded[any](string(body)))
}

func (s *schema) check(at string, value any) error {
	switch {
	case s == nil, s.Ref == "" && s.AnyOf == nil && s.Type == nil:
		return nil
	case s.Ref != "":
		return openAPI().Components.Schemas[path.Base(s.Ref)].check(at, value)
	case s.AnyOf != nil && value == nil:
		return s.AnyOf[1].check(at, value)
	case s.AnyOf != nil:
		return s.AnyOf[0].check(at, value)
	}
	types := strings.Fields(strings.Trim(fmt.Sprint(s.Type), "[]"))
	kind := map[string]string{"<nil>": "null", "bool": "boolean", "float64": "number", "string": "string", "[]interface {}": "array", "map[string]interface {}": "object"}[fmt.Sprintf("%T", value)]
	if x, ok := value.(float64); ok && x == float64(int64(x)) && slices.Contains(types, "integer") {
		kind = "integer"
	}
	if !slices.Contains(types, kind) {
		return fmt.Errorf("%s is %s, not %v", at, kind, types)
	}
	items, _ := value.([]any)
	for _, item := range items {
		if err := s.Items.check(at+"[]", item); err != nil {
			return err
		}
	}
	fields, isObject := value.(map[string]any)
	for _, name := range s.Required {
		if _, ok := fields[name]; isObject && !ok {
			return fmt.Errorf("%s lacks %s", at, name)
		}
	}
	for name, field := range fields {
		described := cmp.Or(s.Properties[name], s.AdditionalProperties)
		if described == nil {
			return fmt.Errorf("%s.%s is not described", at, name)
		}
		if err := described.check(at+"."+name, field); err != nil {
			return err
		}
	}
	return nil
}

func TestTheDocumentHasExactlyTheRoutes(t *testing.T) {
	a := start(t, project.Config{})
	var described, served []string
	for path, methods := range get[document](a, "openapi.json").Paths {
		for method := range methods {
			described = append(described, strings.ToUpper(method)+" "+path)
		}
	}
	slices.Sort(described)
	for _, route := range a.routes() {
		served = append(served, route.pattern)
	}
	slices.Sort(served)
	served = slices.DeleteFunc(served, func(route string) bool {
		return route == "GET /{$}" || strings.HasPrefix(route, "POST /sign") || strings.HasPrefix(route, "GET /assets/")
	})
	if !slices.Equal(described, served) {
		t.Errorf("described: %q\nserved: %q", described, served)
	}
	if conforms("GET /healthz", 200, []byte(`{"status": 1}`)) == nil || conforms("GET /healthz", 200, []byte(`{"status": "ok", "more": 1}`)) == nil {
		t.Error("the check of answers passes wrong ones")
	}
}
