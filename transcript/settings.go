package transcript

import (
	"strings"

	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript/internal/settings"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// Speakers maps a name as files spell it, in any case, to the name to use. An empty value drops the speaker's
// rows. Each name is looked up once, so two names can be swapped.
type Speakers map[string]string

// LoadSpeakers reads the file at path with ParseSpeakers.
func LoadSpeakers(path string) (Speakers, error) {
	list, err := settings.LoadSpeakerList(path)
	return list.Speakers, err
}

// LoadRoles reads the roles in the third column of a file that LoadSpeakers reads, for Options.Roles.
func LoadRoles(path string) (map[string]Role, error) {
	list, err := settings.LoadSpeakerList(path)
	return list.Roles, err
}

// ParseSpeakers reads a table of the name, the new name and perhaps the role, with or without a header; or a JSON
// object from the name to the new name. Someone who has a role and no new name keeps their own.
func ParseSpeakers(data []byte) (Speakers, error) {
	list, err := settings.ParseSpeakerList(data)
	return list.Speakers, err
}

// ParseRoles reads the roles in the third column of a table that ParseSpeakers reads.
func ParseRoles(data []byte) (map[string]Role, error) {
	list, err := settings.ParseSpeakerList(data)
	return list.Roles, err
}

// Metadata gives conversations, by their names, the values of attributes, by theirs.
type Metadata map[string]map[string]string

// LoadMetadata reads the file at path with ParseMetadata.
func LoadMetadata(path string) (Metadata, error) {
	data, err := settings.Read(path)
	var m Metadata
	if err == nil {
		m, err = ParseMetadata(data)
	}
	if err != nil {
		return nil, setting.Errorf("%v %s: %w", setting.Metadata, path, err)
	}
	return m, nil
}

// ParseMetadata reads a table whose "conversation" column holds names, and whose other columns are attributes.
func ParseMetadata(data []byte) (Metadata, error) { return settings.ParseMetadata(data) }

// IsMissing reports whether an attribute's value is empty, or what R, pandas or Excel write for that, such as NA.
func IsMissing(value string) bool { return value == "" || wording.IsMissing(strings.ToLower(value)) }
