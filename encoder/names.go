package encoder

import (
	"cmp"

	"github.com/mechtrace/mechtrace/internal/nn/ner"
	"github.com/mechtrace/mechtrace/internal/setting"
)

// A NameModel is for transcript.Options.NameModel. Close it to free its weights.
type NameModel = ner.Model

// NewNameModel returns the named-entity model in a folder or on the Hugging Face hub; an empty name means
// dslim/bert-base-NER. It is downloaded and loaded when it is first needed. Of the options it uses Warn and Progress.
func NewNameModel(name string, options Options) *NameModel {
	return ner.New(cmp.Or(name, ner.Default), ner.Options{Warn: setting.Texts(options.Warn), Progress: options.Progress})
}
