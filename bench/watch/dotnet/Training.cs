// An ordinary training loop on released TorchSharp. Usage: Training tiny|cnn|resnet18 STEPS
//
// Prints the CPU nanoseconds of a step, as the mean of all but the first tenth, and its peak
// resident kilobytes.
using System.Diagnostics;
using TorchSharp;
using static TorchSharp.torch;

const int Classes = 10;
int steps = int.Parse(args[1]);

set_num_threads(1);
(nn.Module<Tensor, Tensor> model, int batch, int channels, int side) = args[0] switch
{
    "tiny" => (Cnn(channels: 3, width: 8), 16, 3, 28),
    "cnn" => (Cnn(channels: 1, width: 32), 64, 1, 28),
    _ => (torchvision.models.resnet18(Classes), 4, 3, 224),
};
optim.Optimizer optimizer = optim.Adam(model.parameters());

TimeSpan start = default;
for (int step = 0; step < steps; ++step)
{
    if (step == steps / 10) start = Environment.CpuUsage.TotalTime;
    using DisposeScope scope = NewDisposeScope();
    optimizer.zero_grad();
    Tensor scores = model.call(randn(batch, channels, side, side));
    nn.functional.cross_entropy(scores, randint(Classes, [batch])).backward();
    optimizer.step();
}
double nanoseconds = (Environment.CpuUsage.TotalTime - start).TotalNanoseconds / (steps - (steps / 10));
Console.WriteLine($"{nanoseconds:F0} {Process.GetCurrentProcess().PeakWorkingSet64 / 1024}");

static nn.Module<Tensor, Tensor> Cnn(int channels, int width) => nn.Sequential(
    nn.Conv2d(channels, width, 3), nn.BatchNorm2d(width), nn.ReLU(), nn.MaxPool2d(2),
    nn.Conv2d(width, 2 * width, 3), nn.ReLU(), nn.MaxPool2d(2),
    nn.Flatten(), nn.Linear(2 * width * 5 * 5, Classes));
