package closure

import (
	"reflect"
	"strings"

	"github.com/hibana-go/hibana/internal/data/codec"
)

// adviceFor returns the advice for a type that is refused, unless the reason for that has its own.
func adviceFor(t reflect.Type) string {
	switch _, reason := codec.Rule(t); {
	case t.Kind() == reflect.Chan:
		return ChannelAdvice
	case t.Kind() != reflect.Struct || reason == "" || t.PkgPath() == "unique":
		return ""
	}
	return Advice(t.PkgPath(), t.Name())
}

// ChannelAdvice says what to do instead of capturing a channel.
const ChannelAdvice = "return the values as records, and read them on the driver with All or Collect"

// Advice says what to do instead of capturing a value of the named type, which cannot travel.
func Advice(pkg, name string) string {
	within := func(root string) bool { return pkg == root || strings.HasPrefix(pkg, root+"/") }
	switch {
	case strings.HasSuffix(pkg, "/hibana/rdd") && name == "Context":
		return "read what you need from the Context before the function"
	case strings.HasSuffix(pkg, "/hibana/rdd") && name == "Task":
		return "use the Task that the function itself receives"
	case strings.HasSuffix(pkg, "/hibana/rdd"):
		return "join the two RDDs, or collect one first and broadcast it"
	case pkg == "context" && strings.HasPrefix(name, "Cancel"):
		return "return an error from the function, which ends the job"
	case pkg == "context":
		return "use Task.Context, or the context that MapConcurrent passes"
	case within("log"):
		return "use Task.Logger, in Process or MapPartitions"
	case within("math/rand"):
		return "capture a seed, and make a generator from it and Task.Partition inside MapPartitions"
	case pkg == "database/sql":
		return "capture the DSN and open the database inside MapPartitions, or use package sqldb"
	case within("net") || pkg == "crypto/tls":
		return "capture the address and connect inside MapPartitions, or keep a client in a package-level variable that is set before rdd.Main"
	case pkg == "os" || pkg == "bufio" || within("io"):
		return "capture the path and open the file inside MapPartitions, or save the records with SaveAsTextFile"
	case pkg == "testing":
		return "return an error from the function, and check it in the test"
	}
	return "make the value inside MapPartitions, or in a package-level variable that is set before rdd.Main"
}
