// finding: event loop nioEventLoopGroup-\d+-1 .*Greeter\.channelActive.*own queue
// hprof: yes
// jars: netty-common netty-buffer netty-transport netty-resolver jctools-core
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.*;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import java.net.*;
import java.util.concurrent.*;

/** Truth: a handler hands a task to the event loop that it runs on, and waits for the result. */
public class NettyOwnFuture {
    static final CountDownLatch connected = new CountDownLatch(1);
    static Socket client;

    static class Greeter extends ChannelInboundHandlerAdapter {
        @Override public void channelActive(ChannelHandlerContext context) throws Exception {
            Stall.watched(Thread.currentThread());
            connected.countDown();
            context.writeAndFlush(CompletableFuture.supplyAsync(() -> "hello", context.executor()).get());
        }
    }

    public static void main(String[] args) throws Exception {
        InetAddress here = InetAddress.getLoopbackAddress();
        Channel server = new ServerBootstrap().group(new NioEventLoopGroup(1), new NioEventLoopGroup(2))
            .channel(NioServerSocketChannel.class).childHandler(new Greeter()).bind(here, 0).sync().channel();
        client = new Socket(here, ((InetSocketAddress) server.localAddress()).getPort());
        connected.await();
        Stall.ready();
        server.closeFuture().sync();
    }
}
