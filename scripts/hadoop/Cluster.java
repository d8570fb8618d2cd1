import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Callable;
import org.apache.hadoop.conf.Configurable;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ha.HAServiceProtocol.RequestSource;
import org.apache.hadoop.ha.HAServiceProtocol.StateChangeRequestInfo;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.net.StandardSocketFactory;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;

/**
 * Hadoop's own daemons in one JVM: two NameNodes and two ResourceManagers on 127.0.0.1, and a
 * DataNode and a NodeManager on each of {@link #HOSTS}. They use Kerberos if core-site.xml says so.
 */
public final class Cluster {
  static final String[] HOSTS = {"127.0.0.2", "127.0.0.3", "127.0.0.4"};
  static final String MASTER = "127.0.0.1";
  /** Two names of one address, so that each NameNode has a Kerberos principal of its own. */
  private static final String[] NAMENODE_HOSTS = {MASTER, "localhost"};
  private static final StateChangeRequestInfo BY_USER = new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER);

  final Path dir;
  final DataNode[] dataNodes = new DataNode[HOSTS.length];
  final NodeManager[] nodeManagers = new NodeManager[HOSTS.length];
  private final ResourceManager[] resourceManagers = new ResourceManager[2];
  private final Set<Integer> ports = new HashSet<>();
  private final int[] dataPorts = new int[HOSTS.length];
  MiniDFSCluster dfs;
  /** A second file system, without high availability. It is null until a test asks for it. */
  MiniDFSCluster lone;
  private int activeNameNode;
  private int activeResourceManager;

  public static void main(String[] args) {
    try {
      Cluster cluster = new Cluster(Path.of(args[0]));
      UserGroupInformation.setConfiguration(new Configuration());
      cluster.as("rm/" + MASTER, () -> {
        cluster.start();
        new Control(cluster).serve();
        return null;
      });
    } catch (Throwable t) {
      t.printStackTrace();
    }
    Runtime.getRuntime().halt(1);
  }

  private Cluster(Path dir) {
    this.dir = dir;
  }

  private void start() throws Exception {
    DefaultMetricsSystem.setMiniClusterMode(true);
    MiniDFSNNTopology.NSConf service = new MiniDFSNNTopology.NSConf("hibana");
    Configuration hdfs = new Configuration(false);
    Configuration yarn = new Configuration(false);
    hdfs.addResource("hdfs-common.xml");
    yarn.addResource("yarn-common.xml");
    for (int i = 0; i < 2; i++) {
      int port = freePort(MASTER);
      service.addNN(new MiniDFSNNTopology.NNConf("nn" + i).setIpcPort(port).setHttpPort(freePort(MASTER)));
      hdfs.set("dfs.namenode.rpc-address.hibana.nn" + i, (UserGroupInformation.isSecurityEnabled() ? NAMENODE_HOSTS[i] : MASTER) + ":" + port);
      for (String name : new String[] {"", "scheduler.", "resource-tracker.", "admin.", "webapp."}) {
        yarn.set("yarn.resourcemanager." + name + "address.rm" + i, MASTER + ":" + freePort(MASTER));
      }
    }
    yarn.set("yarn.node-labels.fs-store.root-dir", dir.resolve("labels").toUri().toString());
    // The daemons read these from the class path too: a ResourceManager reloads them when it becomes active.
    write(hdfs, "hdfs-site.xml");
    write(yarn, "yarn-site.xml");

    // MiniDFSCluster lowers the replication to the number of DataNodes that it starts itself: none.
    Configuration keepsReplication = new HdfsConfiguration() {
      @Override public void setInt(String name, int value) {
        if (!name.equals("dfs.replication")) {
          super.setInt(name, value);
        }
      }
    };
    dfs = as("nn/" + NAMENODE_HOSTS[0], () -> new MiniDFSCluster.Builder(keepsReplication, dir.resolve("dfs").toFile())
        .nnTopology(new MiniDFSNNTopology().addNameservice(service)).numDataNodes(0).waitSafeMode(false).build());
    if (UserGroupInformation.isSecurityEnabled()) {
      as("nn/" + NAMENODE_HOSTS[1], () -> {
        dfs.restartNameNode(1, false);
        return null;
      });
    }
    dfs.transitionToActive(0);
    for (int i = 0; i < HOSTS.length; i++) {
      dataPorts[i] = freePort(HOSTS[i]);
      startDataNode(i);
    }
    startResourceManager(0);
    startResourceManager(1);
    resourceManager().getRMContext().getRMAdminService().transitionToActive(BY_USER);
    for (int i = 0; i < HOSTS.length; i++) {
      startNodeManager(i);
    }
  }

  /**
   * Runs an action as a Kerberos principal, if the cluster has Kerberos. A JVM has one login, but
   * threads keep the principal that they were started with, and so each daemon can have its own.
   */
  private <T> T as(String principal, PrivilegedExceptionAction<T> action) throws Exception {
    if (!UserGroupInformation.isSecurityEnabled()) {
      return action.run();
    }
    return UserGroupInformation.loginUserFromKeytabAndReturnUGI(principal, dir.resolve("kdc/daemons.keytab").toString()).doAs(action);
  }

  /** Starts {@link #lone} once. Its DataNode encrypts transfers with DIGEST-MD5's own cipher. */
  int startLoneNameNode() throws Exception {
    if (lone == null) {
      Configuration conf = new HdfsConfiguration();
      conf.unset("dfs.nameservices");
      conf.unset("dfs.encrypt.data.transfer.cipher.suites");
      conf.setBoolean("dfs.encrypt.data.transfer", true);
      conf.set("dfs.encrypt.data.transfer.algorithm", UserGroupInformation.isSecurityEnabled() ? "3des" : "rc4");
      // The default share of blocks to wait for rounds down to none when there is only one.
      conf.setFloat("dfs.namenode.safemode.threshold-pct", 1);
      conf.setInt("dfs.namenode.safemode.extension.testing", 2000);
      lone = as("nn/" + MASTER, () -> new MiniDFSCluster.Builder(conf, dir.resolve("lone").toFile()).nameNodePort(freePort(MASTER)).build());
    }
    return lone.getNameNodePort();
  }

  void startDataNode(int i) throws Exception {
    Configuration conf = new HdfsConfiguration();
    conf.set("dfs.datanode.hostname", HOSTS[i]);
    conf.set("dfs.datanode.address", HOSTS[i] + ":" + dataPorts[i]);
    conf.set("dfs.datanode.ipc.address", HOSTS[i] + ":0");
    conf.set("dfs.datanode.http.address", HOSTS[i] + ":0");
    conf.set("dfs.datanode.data.dir", dir.resolve("data-" + HOSTS[i]).toString());
    conf.set("hadoop.rpc.socket.factory.class.default", OwnAddress.class.getName());
    dataNodes[i] = DataNode.createDataNode(null, conf);
    await(() -> dataNodes[i].isDatanodeFullyStarted(true));
  }

  void startNodeManager(int i) throws Exception {
    Configuration conf = new YarnConfiguration();
    conf.set("yarn.nodemanager.hostname", HOSTS[i]);
    conf.set("yarn.nodemanager.localizer.address", HOSTS[i] + ":0");
    conf.set("yarn.nodemanager.webapp.address", HOSTS[i] + ":0");
    conf.set("yarn.nodemanager.local-dirs", dir.resolve("local-" + HOSTS[i]) + "," + dir.resolve("local-" + HOSTS[i] + "-b"));
    conf.set("yarn.nodemanager.log-dirs", dir.resolve("logs-" + HOSTS[i]).toString());
    nodeManagers[i] = new NodeManager();
    nodeManagers[i].init(conf);
    nodeManagers[i].start();
    await(() -> resourceManager().getRMContext().getRMNodes().containsKey(nodeManagers[i].getNMContext().getNodeId()));
  }

  private void startResourceManager(int i) {
    Configuration conf = new YarnConfiguration();
    conf.set("yarn.resourcemanager.ha.id", "rm" + i);
    resourceManagers[i] = new ResourceManager();
    resourceManagers[i].init(conf);
    resourceManagers[i].start();
  }

  ResourceManager resourceManager() {
    return resourceManagers[activeResourceManager];
  }

  void failOverNameNode() throws IOException {
    dfs.transitionToStandby(activeNameNode);
    activeNameNode = 1 - activeNameNode;
    dfs.transitionToActive(activeNameNode);
  }

  /** Replaces the active ResourceManager with a new one, then makes that or the other one active. */
  void restartResourceManager(boolean failOver) throws IOException {
    resourceManager().stop();
    startResourceManager(activeResourceManager);
    if (failOver) {
      activeResourceManager = 1 - activeResourceManager;
    }
    resourceManager().getRMContext().getRMAdminService().transitionToActive(BY_USER);
  }

  static void await(Callable<Boolean> done) throws Exception {
    for (int tries = 0; !done.call(); tries++) {
      if (tries == 2400) {
        throw new IOException("a daemon was not ready within two minutes");
      }
      Thread.sleep(50);
    }
  }

  /** Picks below the ephemeral range, so that no outgoing connection takes the port before its daemon does. */
  private int freePort(String host) {
    while (true) {
      int port = Integer.getInteger("first.port") + (int) (Math.random() * 2500);
      try (ServerSocket probe = new ServerSocket(port, 1, InetAddress.getByName(host))) {
        if (ports.add(port)) {
          return port;
        }
      } catch (IOException taken) {
        // Try another.
      }
    }
  }

  private void write(Configuration conf, String name) throws IOException {
    try (OutputStream out = Files.newOutputStream(dir.resolve("conf").resolve(name))) {
      conf.writeXml(out);
    }
  }

  /** Connects from a DataNode's own address: the NameNode records the address that it sees. */
  public static final class OwnAddress extends StandardSocketFactory implements Configurable {
    private Configuration conf;

    @Override public void setConf(Configuration conf) { this.conf = conf; }
    @Override public Configuration getConf() { return conf; }
    @Override public boolean equals(Object other) { return this == other; }
    @Override public int hashCode() { return System.identityHashCode(this); }

    @Override public Socket createSocket() throws IOException {
      Socket socket = super.createSocket();
      socket.bind(new InetSocketAddress(conf.get("dfs.datanode.hostname"), 0));
      return socket;
    }
  }
}
