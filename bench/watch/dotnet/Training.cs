// An ordinary training loop on released TorchSharp. Usage: Training cnn|resnet18 STEPS
//
// Prints the CPU nanoseconds of a step, as the mean of all but the first tenth, and its peak
// resident kilobytes.
using System.Diagnostics;
using TorchSharp;
using static TorchSharp.torch;

const int Classes = 10;
bool isSmall = args[0] == "cnn";
int steps = int.Parse(args[1]);
int batch = isSmall ? 16 : 4;
int side = isSmall ? 28 : 224;

set_num_threads(1);
nn.Module<Tensor, Tensor> model = isSmall
    ? nn.Sequential(
        nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2),
        nn.Conv2d(8, 16, 3), nn.ReLU(), nn.MaxPool2d(2),
        nn.Flatten(), nn.Linear(16 * 5 * 5, Classes))
    : torchvision.models.resnet18(Classes);
optim.Optimizer optimizer = optim.Adam(model.parameters());

TimeSpan start = default;
for (int step = 0; step < steps; ++step)
{
    if (step == steps / 10) start = Environment.CpuUsage.TotalTime;
    using DisposeScope scope = NewDisposeScope();
    optimizer.zero_grad();
    Tensor scores = model.call(randn(batch, 3, side, side));
    nn.functional.cross_entropy(scores, randint(Classes, [batch])).backward();
    optimizer.step();
}
double nanoseconds = (Environment.CpuUsage.TotalTime - start).TotalNanoseconds / (steps - (steps / 10));
Console.WriteLine($"{nanoseconds:F0} {Process.GetCurrentProcess().PeakWorkingSet64 / 1024}");
