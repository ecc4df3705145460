package project

import (
	"errors"
	"slices"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/readymade"
	"github.com/mechtrace/mechtrace/pipeline"
)

// The ready-made models are not stored. The id of each is its place in readymade.List, negated.
const (
	starterID        = -readymade.Starter
	builtinStarterID = -readymade.BuiltinStarter
	reasonsID        = -readymade.Reasons
)

func isReadyMade(id int64) bool { return id <= 0 && id > -int64(len(readymade.List())) }

func readyMades() (list []workspace.Saved) {
	for place, r := range readymade.List() {
		list = append(list, workspace.Saved{ID: -int64(place), Name: r.Name, Details: workspace.Details{About: "Built in. " + r.About}})
	}
	return list
}

func (p *Project) openReadyMade(id int64) (*pipeline.Model, error) {
	if id == starterID && p.config.Starter != nil {
		return p.config.Starter()
	}
	return readymade.List()[-id].Open()
}

// lastModel is the one that the workspace last had in use, and for a new workspace the starter.
func (p *Project) lastModel() (int64, error) {
	var id *int64
	key := "reasons" // Workspaces once stored no key, and their model 0 was this one. Their figures must not change unasked.
	if err := errors.Join(p.store.Setting(modelSetting, &id), p.store.Setting(readyMadeSetting, &key)); err != nil || id == nil {
		return starterID, err
	} else if *id != 0 {
		return *id, nil
	}
	place := slices.IndexFunc(readymade.List(), func(r readymade.Model) bool { return r.Key == key })
	if place < 0 {
		return 0, Conflict.Errorf("the workspace's model, %q, is from a later mechtrace; choose another with --model", key)
	}
	return -int64(place), nil
}

func (p *Project) setLastModel(id int64) error {
	if isReadyMade(id) {
		if err := p.store.SetSetting(readyMadeSetting, readymade.List()[-id].Key); err != nil {
			return err
		}
	}
	return p.store.SetSetting(modelSetting, max(id, 0))
}
