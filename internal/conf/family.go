package conf

// Family is a group of settings whose names are a declared prefix and then whatever the user chooses, such as a label's name.
type Family struct{ Prefix string }

// familyMark ends the name under which a family is declared.
const familyMark = "*"

func declareFamily(prefix, doc string) Family {
	declare(prefix+familyMark, "", text, doc)
	return Family{prefix}
}

// Get returns the family's settings in v, by the rest of their names.
func (f Family) Get(v Values) map[string]string { return v.WithPrefix(f.Prefix) }

// find returns the declaration of a setting, or of its family.
func find(name string) (Info, bool) {
	if info, ok := declared[name]; ok {
		return info, true
	}
	for i := range len(name) - 1 {
		if info, ok := declared[name[:i+1]+familyMark]; ok {
			return info, true
		}
	}
	return Info{}, false
}
