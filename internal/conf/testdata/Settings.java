import org.apache.spark.internal.config.ConfigEntry;

/** Takes NAME=VALUE arguments. For each that Spark accepts, prints the name, the value, what Spark makes of it, and the default. */
public class Settings {
    public static void main(String[] args) throws Exception {
        for (String holder : new String[] {"internal.config.package", "internal.config.Network", "internal.config.UI",
                "internal.config.Deploy", "internal.config.Status", "deploy.yarn.config.package", "deploy.k8s.Config"}) {
            Class.forName("org.apache.spark." + holder + "$");
        }
        for (String arg : args) {
            String[] setting = arg.split("=", 2);
            ConfigEntry<?> entry = ConfigEntry.findEntry(setting[0]);
            try {
                if (entry != null) {
                    System.out.println(String.join("|", setting[0], setting[1], meaning(entry, setting[1]), entry.defaultValueString()));
                }
            } catch (IllegalArgumentException refused) {
                // Only what Spark accepts has to mean the same.
            }
        }
    }

    static <T> String meaning(ConfigEntry<T> entry, String value) {
        return entry.stringConverter().apply(entry.valueConverter().apply(value));
    }
}
