package project

import (
	"encoding/json"
	"reflect"
)

// Was holds the fields that an edit replaces, as its maker last saw them. It is the version of any edit: one that would
// overwrite something else is refused, while two that change different fields both go through. Nil checks nothing.
type Was map[string]any

// Overtaken refuses an edit whose Was is out of date. Present is the thing as it is now.
type Overtaken struct{ Present any }

func (Overtaken) Error() string {
	return "that has been changed since this page showed it, perhaps in another tab, and was left as it is"
}

// check compares with the fields that present has as JSON. The caller keeps present from changing until the edit is stored.
func (was Was) check(present any) error {
	if len(was) == 0 {
		return nil
	}
	var fields any
	data, err := json.Marshal(present)
	if err == nil {
		err = json.Unmarshal(data, &fields)
	}
	if err == nil && !stillIs(map[string]any(was), fields) {
		return Error{Conflict, Overtaken{present}}
	}
	return err
}

// stillIs looks only at the fields that were seen. Text is compared as it is stored: with its spaces tidied, and absent if empty.
func stillIs(seen, present any) bool {
	switch seen := seen.(type) {
	case map[string]any:
		fields, _ := present.(map[string]any)
		for name, value := range seen {
			if !stillIs(value, fields[name]) {
				return false
			}
		}
		return true
	case string:
		text, isText := present.(string)
		return (isText || present == nil) && oneLine(seen) == oneLine(text)
	}
	return reflect.DeepEqual(seen, present)
}
