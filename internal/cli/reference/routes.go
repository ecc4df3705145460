package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
)

const openAPI = "internal/server/assets/openapi.json"

// ordered is a JSON object whose members keep the order in which they were written.
type ordered[T any] []member[T]

type member[T any] struct {
	key   string
	value T
}

func (o *ordered[T]) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var m member[T]
		key, keyErr := decoder.Token()
		err = cmp.Or(keyErr, decoder.Decode(&m.value))
		m.key = fmt.Sprint(key)
		*o = append(*o, m)
	}
	return err
}

type (
	schema struct {
		Ref                           string `json:"$ref"`
		Type                          any    // a name, or a list of them
		Description, ContentMediaType string
		Enum                          []any
		Minimum, Maximum, Default     json.RawMessage
		Required                      []string
		Properties                    ordered[schema]
		Items, AdditionalProperties   *schema
		AnyOf                         []schema
	}
	parameter struct {
		Ref                   string `json:"$ref"`
		Name, In, Description string
		Required              bool
		Schema                schema
	}
	body struct {
		Description string
		Content     ordered[struct{ Schema *schema }]
	}
	operation struct {
		Summary, Description string
		Parameters           []parameter
		RequestBody          body
		Responses            ordered[body]
	}
	api struct {
		Info       struct{ Description string }
		Paths      ordered[ordered[operation]]
		Components struct {
			Parameters map[string]parameter
			Responses  map[string]body
			Schemas    ordered[schema]
		}
	}
)

func routesPage(document []byte) (string, error) {
	var a api
	if err := json.Unmarshal(document, &a); err != nil {
		return "", fmt.Errorf("%s: %w", openAPI, err)
	}
	p := newPage("Routes", openAPI)
	p.block("These are the routes of `mechtrace serve`, which also gives them as OpenAPI at `/api/v1/openapi.json`.")
	p.block(a.Info.Description)
	p.block("Send the token as `Authorization: Bearer TOKEN`. A failure has an " + link("Error") + " as its body, and one of these statuses: " +
		a.Components.Responses["Error"].Description)
	for _, route := range a.Paths {
		for _, method := range route.value {
			p.block("## " + strings.ToUpper(method.key) + " " + route.key)
			a.describe(p, method.value)
		}
	}
	p.block("## Objects")
	p.block("A field marked \\* is always there in an answer, and is required in a request.")
	for _, s := range a.Components.Schemas {
		p.block("### " + s.key)
		if p.block(s.value.Description); s.value.Properties == nil {
			p.block(sentences("It is " + s.value.kind()))
		}
		p.table(fieldsHeader, s.value.fields(""))
	}
	return p.String(), nil
}

var fieldsHeader = []string{"field", "type", "meaning"}

func (a *api) describe(p *page, o operation) {
	p.block(sentences(o.Summary, o.Description))
	var rows [][]string
	for _, given := range o.Parameters {
		if given.Ref != "" {
			given = a.Components.Parameters[path.Base(given.Ref)]
		}
		where := given.In
		if given.Required && given.In != "path" {
			where += ", required"
		}
		rows = append(rows, []string{code(given.Name), where, given.Schema.kind(), given.Description})
	}
	p.table([]string{"parameter", "in", "type", "meaning"}, rows)
	if o.RequestBody.Content != nil {
		o.RequestBody.describe(p, "It takes")
	}
	for _, response := range o.Responses {
		if response.key != "default" {
			response.value.describe(p, "It answers "+response.key+" with")
		}
	}
}

func (b body) describe(p *page, lead string) {
	var forms []string
	var fields [][]string
	for _, content := range b.Content {
		form := code(content.key)
		if s := content.value.Schema; s != nil {
			form, fields = strings.Replace(s.kind(), "object", "an object", 1)+" as "+form, append(fields, s.fields("")...)
		}
		forms = append(forms, form)
	}
	if slices.Contains([]string{"Done.", "Stored."}, b.Description) {
		b.Description = ""
	}
	p.block(sentences(lead+" "+cmp.Or(joined(forms, "or"), "no body"), b.Description))
	p.table(fieldsHeader, fields)
}

// fields has the rows of an object, and of the objects inside it that have no name of their own.
func (s schema) fields(prefix string) (rows [][]string) {
	for _, inner := range []*schema{s.Items, s.AdditionalProperties} {
		if inner != nil {
			rows = append(rows, inner.fields(prefix)...)
		}
	}
	for _, alternative := range s.AnyOf {
		rows = append(rows, alternative.fields(prefix)...)
	}
	for _, field := range s.Properties {
		name := code(prefix + field.key)
		if slices.Contains(s.Required, field.key) {
			name += ` \*`
		}
		rows = append(append(rows, []string{name, field.value.kind(), field.value.Description}), field.value.fields(prefix+field.key+".")...)
	}
	return rows
}

// kind puts a type into words.
func (s schema) kind() string {
	var choices []string
	switch {
	case s.Ref != "":
		return link(path.Base(s.Ref))
	case s.ContentMediaType != "":
		return "file"
	case s.Enum != nil:
		for _, value := range s.Enum {
			choices = append(choices, code(cmp.Or(fmt.Sprint(value), `""`)))
		}
	case s.AnyOf != nil:
		for _, alternative := range s.AnyOf {
			choices = append(choices, alternative.kind())
		}
	default:
		names, isList := s.Type.([]any)
		if !isList {
			names = []any{cmp.Or(s.Type, "anything")}
		}
		for _, name := range names {
			if name == "array" && s.Items != nil {
				name = "list of " + s.Items.kind()
			} else if name == "object" && s.AdditionalProperties != nil {
				name = "map to " + s.AdditionalProperties.kind()
			}
			choices = append(choices, fmt.Sprint(name))
		}
	}
	text := joined(choices, "or")
	for _, limit := range []member[json.RawMessage]{{" from ", s.Minimum}, {" up to ", s.Maximum}, {", by default ", s.Default}} {
		if limit.value != nil {
			text += limit.key + string(limit.value)
		}
	}
	return text
}
