package sentence

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/nn/stage"
	"github.com/mechtrace/mechtrace/internal/nn/transformer"
	"github.com/mechtrace/mechtrace/internal/nn/weights"
)

// A head is what sentence-transformers adds to a transformer. A bare model gets mean pooling, as it does there.
type head struct {
	settings settings
	pooling  string
	after    []module // Dense and Normalize
	kept     int      // truncate_dim, or 0
}

type module struct{ Path, Type string }

// class drops the Python package, which has moved between versions.
func (m module) class() string {
	if !strings.HasPrefix(m.Type, "sentence_transformers.") {
		return m.Type
	}
	return m.Type[strings.LastIndex(m.Type, ".")+1:]
}

func readHead(ctx context.Context, repo *hub.Repo, warn func(string)) (head, error) {
	h := head{pooling: "mean"}
	var modules []module
	if err := repo.OptionalJSON(ctx, "modules.json", &modules); err != nil || modules == nil {
		return h, err
	}
	if len(modules) < 2 || modules[0].class() != "Transformer" || path.Clean(modules[0].Path) != "." || modules[1].class() != "Pooling" {
		return h, fmt.Errorf("%s/modules.json does not start with a Transformer in the top folder and a Pooling; choose another model", repo.Name())
	}
	h.after = modules[2:]
	for _, m := range h.after {
		if m.class() != "Dense" && m.class() != "Normalize" {
			return h, fmt.Errorf("%s/modules.json has the unsupported module %q; choose another model", repo.Name(), m.Type)
		}
	}
	if err := repo.OptionalJSON(ctx, "sentence_bert_config.json", &h.settings); err != nil {
		return h, err
	}
	var extra struct {
		Prompts map[string]string
		Default string `json:"default_prompt_name"`
		Kept    *int   `json:"truncate_dim"`
	}
	err := repo.OptionalJSON(ctx, "config_sentence_transformers.json", &extra)
	if err != nil {
		return h, err
	}
	if extra.Kept != nil {
		if h.kept = *extra.Kept; h.kept < 1 {
			return h, fmt.Errorf("%s has a truncate_dim of %d, which leaves no vector; raise or remove it", repo.Name(), h.kept)
		}
	}
	if prompt := extra.Prompts[extra.Default]; prompt != "" {
		warn(fmt.Sprintf("%s asks for the prompt %q, but turns are embedded without one", repo.Name(), prompt))
	}
	h.pooling, err = readPooling(ctx, repo, path.Join(modules[1].Path, "config.json"))
	return h, err
}

func readPooling(ctx context.Context, repo *hub.Repo, name string) (string, error) {
	var config map[string]any
	if err := repo.JSON(ctx, name, &config); err != nil {
		return "", err
	}
	var modes []string
	if mode := config["pooling_mode"]; mode != nil {
		modes = strings.Fields(strings.Trim(fmt.Sprint(mode), "[]")) // one name, or a list of them
	} else {
		for _, flag := range []string{"cls_token", "max_tokens", "mean_tokens", "mean_sqrt_len_tokens", "weightedmean_tokens", "lasttoken"} {
			if config["pooling_mode_"+flag] == true {
				modes = append(modes, strings.TrimSuffix(strings.TrimSuffix(flag, "_tokens"), "_token"))
			}
		}
	}
	mode := strings.TrimSuffix(strings.Join(modes, "+"), "_tokens")
	if transformer.Pooling(mode) == nil {
		return "", fmt.Errorf("%s/%s asks for %q pooling; choose a model with one of mean, cls, max and mean_sqrt_len", repo.Name(), name, mode)
	}
	return mode, nil
}

func (m *Model) addHead(ctx context.Context, repo *hub.Repo, h head) error {
	m.add("pooling "+h.pooling, *transformer.Pooling(h.pooling))
	m.plainHead.pooling = h.pooling
	for i, module := range h.after {
		if module.class() == "Dense" {
			if err := m.addDense(ctx, repo, module.Path); err != nil {
				return err
			}
		} else if i < len(h.after)-1 {
			m.addNormalize()
		}
	}
	m.addNormalize() // whether or not the model ends with one
	m.Kept = min(cmp.Or(h.kept, m.Network.Width), m.Network.Width)
	return nil
}

func (m *Model) addNormalize() {
	m.add("normalize", transformer.Normalize())
	m.plainHead.steps = append(m.plainHead.steps, plainStep{})
}

func (m *Model) add(identity string, s stage.Stage, w ...weights.Stored) {
	m.identity += identity + "\n"
	m.Network.Steps = append(m.Network.Steps, transformer.Step{Stage: s, Weights: w})
}

func (m *Model) addDense(ctx context.Context, repo *hub.Repo, folder string) error {
	config := struct {
		Out        int    `json:"out_features"`
		Bias       bool   `json:"bias"`
		Activation string `json:"activation_function"`
		Residual   bool   `json:"use_residual"`
	}{Bias: true, Activation: ".Tanh"}
	if err := repo.JSON(ctx, path.Join(folder, "config.json"), &config); err != nil {
		return err
	}
	tanh := strings.HasSuffix(config.Activation, ".Tanh")
	if config.Residual || config.Out < 1 || !tanh && !strings.HasSuffix(config.Activation, ".Identity") {
		return fmt.Errorf("%s/%s is not a plain dense layer with Identity or Tanh; choose another model", repo.Name(), folder)
	}
	file, sum, err := weights.OpenIn(ctx, repo, folder)
	if err != nil {
		return err
	}
	m.files = append(m.files, file)
	f := weights.Finder{File: file}
	w := []weights.Stored{f.Linear("linear.weight", m.Network.Width, config.Out)}
	if config.Bias {
		w = append(w, f.Find("linear.bias", config.Out))
	}
	m.add(fmt.Sprintf("dense %s %t %t", sum, config.Bias, tanh), transformer.Dense(tanh), w...)
	m.plainHead.steps = append(m.plainHead.steps, plainStep{stored: w, tanh: tanh})
	m.Network.Width = config.Out
	return f.Err
}
