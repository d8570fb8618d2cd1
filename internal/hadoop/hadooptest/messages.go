package hadooptest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"
)

// CheckMessages compares every struct in a Go file with the message of the same name in Hadoop's jars.
func CheckMessages(t *testing.T, file string) {
	messages := hadoopMessages(t)
	parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for node := range ast.Preorder(parsed) {
		spec, ok := node.(*ast.TypeSpec)
		if !ok {
			continue
		}
		ours, ok := spec.Type.(*ast.StructType)
		if !ok {
			continue
		}
		theirs := messages[plainName(spec.Name.Name)]
		if theirs == nil {
			t.Errorf("Hadoop has no message like %s", spec.Name)
			continue
		}
		for _, field := range ours.Fields.List {
			checkField(t, spec.Name.Name, field, theirs)
			checked++
		}
	}
	if checked == 0 {
		t.Errorf("%s declares no messages", file)
	}
}

func checkField(t *testing.T, message string, ours *ast.Field, in *descriptorpb.DescriptorProto) {
	name := ours.Names[0].Name
	i := slices.IndexFunc(in.GetField(), func(f *descriptorpb.FieldDescriptorProto) bool { return plainName(f.GetName()) == plainName(name) })
	if i < 0 {
		t.Errorf("%s has no field like %s", in.GetName(), name)
		return
	}
	theirs := in.GetField()[i]
	tag := strings.TrimSuffix(reflect.StructTag(strings.Trim(ours.Tag.Value, "`")).Get("pb"), ",optional")
	want, goType := strconv.Itoa(int(theirs.GetNumber())), types.ExprString(ours.Type)
	if strings.HasPrefix(theirs.GetType().String(), "TYPE_SINT") {
		want += ",zigzag"
	} else if strings.Contains(theirs.GetType().String(), "FIXED") {
		want += ",fixed"
	}
	if tag != want {
		t.Errorf("%s.%s is tagged %q, want %q", message, name, tag, want)
	}
	repeated := strings.HasPrefix(goType, "[]") && goType != "[]byte"
	if repeated != (theirs.GetLabel() == descriptorpb.FieldDescriptorProto_LABEL_REPEATED) || theirs.GetOptions().GetPacked() {
		t.Errorf("%s.%s is a %s, but Hadoop has %v", message, name, goType, theirs)
	}
	if theirs.GetType() == descriptorpb.FieldDescriptorProto_TYPE_MESSAGE && plainName(goType) != plainName(theirs.GetTypeName()) {
		t.Errorf("%s.%s is a %s, want %s", message, name, goType, theirs.GetTypeName())
	}
}

func plainName(name string) string {
	name = name[strings.LastIndexAny(name, ".]*")+1:]
	return strings.ToLower(strings.ReplaceAll(strings.TrimSuffix(name, "Proto"), "_", ""))
}

func hadoopMessages(t *testing.T) map[string]*descriptorpb.DescriptorProto {
	file := filepath.Join(t.TempDir(), "descriptors")
	Control(t, "descriptors", file)
	encoded, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(encoded, &set); err != nil {
		t.Fatal(err)
	}
	messages := map[string]*descriptorpb.DescriptorProto{}
	for _, f := range set.GetFile() {
		for _, m := range f.GetMessageType() {
			for _, m := range append(m.GetNestedType(), m) {
				messages[plainName(m.GetName())] = m
			}
		}
	}
	return messages
}
