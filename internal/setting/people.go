package setting

// NameModel finds the people who never speak.
var NameModel = Name{"Options.NameModel", "--name-model"}
