package wheel

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/ini.v1"
)

const defaultIndex = "https://pypi.org/simple"

// settings are those of `pip install`, by the names of its flags.
type settings map[string]string

// readSettings follows pip: the environment beats an [install] section, which beats [global], and a later file an earlier.
func readSettings() (settings, error) {
	global, install := settings{}, settings{}
	for _, path := range configFiles() {
		file, err := ini.LoadSources(ini.LoadOptions{Loose: true, AllowPythonMultilineValues: true, IgnoreInlineComment: true}, path)
		if err != nil { // its words may quote a line with a password
			return nil, fmt.Errorf("pip's settings in %s cannot be read; mend that file, or name another in PIP_CONFIG_FILE", path)
		}
		for section, s := range map[string]settings{"global": global, "install": install} {
			for _, key := range file.Section(section).Keys() {
				s.set(key.Name(), key.Value())
			}
		}
	}
	maps.Copy(global, install)
	for _, variable := range os.Environ() {
		if setting, ok := strings.CutPrefix(variable, "PIP_"); ok {
			name, value, _ := strings.Cut(setting, "=")
			global.set(name, value)
		}
	}
	return global, nil
}

func (s settings) set(name, value string) {
	if value = strings.TrimSpace(value); value != "" {
		s[strings.ReplaceAll(strings.ToLower(name), "_", "-")] = value
	}
}

// configFiles are pip's on Linux, the only system for which we take a wheel.
func configFiles() (files []string) {
	named := os.Getenv("PIP_CONFIG_FILE")
	if named == os.DevNull {
		return nil
	}
	for _, folder := range filepath.SplitList(cmp.Or(os.Getenv("XDG_CONFIG_DIRS"), "/etc/xdg")) {
		files = append(files, filepath.Join(folder, "pip", "pip.conf"))
	}
	files = append(files, "/etc/pip.conf")
	if _, missing := os.Stat(named); missing != nil {
		if home, err := os.UserHomeDir(); err == nil {
			config := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
			files = append(files, filepath.Join(home, ".pip", "pip.conf"), filepath.Join(config, "pip", "pip.conf"))
		}
	}
	if environment := cmp.Or(os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")); environment != "" {
		files = append(files, filepath.Join(environment, "pip.conf"))
	}
	if named != "" {
		files = append(files, named)
	}
	return files
}

// sources lists the folders and pages that may link to a project's files.
func (s settings) sources(project string) []string {
	sources := strings.Fields(s["find-links"])
	if slices.Contains([]string{"1", "true", "t", "yes", "y", "on"}, strings.ToLower(s["no-index"])) {
		return sources
	}
	for index := range strings.FieldsSeq(cmp.Or(s["index-url"], defaultIndex) + " " + s["extra-index-url"]) {
		sources = append(sources, strings.TrimSuffix(index, "/")+"/"+project+"/")
	}
	return sources
}
