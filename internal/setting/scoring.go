package setting

// The settings of a scorer's ideas.
var (
	FindEncoder = Name{"Model.FindEncoder", "--encoder"}
	Rubric      = Name{"Options.Rubric", "--rubric"}
)
