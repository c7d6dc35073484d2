// RUN: pyopt-run %s --interpret -lower-affine -convert-scf-to-cf | FileCheck %s

func.func @main() {
  // Quotients round down or up, never towards zero, and remainders are not negative.
  // CHECK: ( -2, -2, 0, -3, -2, 1 )
  // CHECK-NEXT: ( -1, 0, 1, -1, -1, 0 )
  // CHECK-NEXT: ( 0, 1, 2, 0, 1, 2 )
  affine.for %i = -8 to 3 step 5 {
    %a = affine.apply affine_map<(d0) -> (d0 floordiv 4)>(%i)
    %b = affine.apply affine_map<(d0) -> (d0 ceildiv 4)>(%i)
    %c = affine.apply affine_map<(d0) -> (d0 mod 4)>(%i)
    %d = affine.apply affine_map<(d0) -> (d0 floordiv 3)>(%i)
    %e = affine.apply affine_map<(d0) -> (d0 ceildiv 3)>(%i)
    %f = affine.apply affine_map<(d0) -> (d0 mod 3)>(%i)
    %row = vector.from_elements %a, %b, %c, %d, %e, %f : vector<6xindex>
    %signed = arith.index_cast %row : vector<6xindex> to vector<6xi64>
    vector.print %signed : vector<6xi64>
  }

  // The step after 120 would wrap around to -116, which is below the bound again.
  // CHECK-NEXT: 120
  %from = arith.constant 100 : i8
  %to = arith.constant 127 : i8
  %step = arith.constant 20 : i8
  %last = scf.for %i = %from to %to step %step iter_args(%x = %to) -> i8 : i8 { scf.yield %i : i8 }
  vector.print %last : i8
  return
}
